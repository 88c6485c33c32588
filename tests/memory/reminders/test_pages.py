"""Where reminders can be seen: their own page, the agenda, and a project's page."""

import pytest

from memory.reminders import views
from tests.memory.reminders.conftest import add, waiting


@pytest.fixture
def page(client, owner, at):
    client.force_login(owner)
    return lambda path: client.get(path).content.decode()


def test_one_page_has_what_waits_is_snoozed_and_comes_in_every_agenda(api, at, page, monkeypatch):
    garden = api.call("POST", "/projects", {"name": "Garden", "closed": True}).json()["id"]
    add(api, "2027-03-24T12:05", "Call Ana")
    add(api, "2027-03-24T12:06", "Sow leeks", garden)
    for day, text, scope in [(27, "Pay rent", "me"), (26, "Prune figs", garden), (28, "Buy soap", "me")]:
        add(api, f"2027-03-{day}T09:00", text, scope)
    at("2027-03-24T12:07+01:00")
    [ana] = [each for each in waiting(api) if each["text"] == "Call Ana"]
    api.call("POST", f"/reminders/{ana['id']}/snooze", {"minutes": 60})
    monkeypatch.setattr(views, "LISTED", 2)
    shown = page("/reminders/")
    order = ["Due now", "Sow leeks", "Snoozed", "Call Ana", "Coming", "Prune figs", "Pay rent", "1 in all"]
    assert sorted(order, key=shown.index) == order and "Buy soap" not in shown
    assert page("/memory/me/agenda/").count("Snoozed until Wed 24 Mar 2027, 13:07") == 1


def test_a_projects_page_leads_to_its_agenda_and_warns_of_its_reminders(api, page):
    garden = api.call("POST", "/projects", {"name": "Garden"}).json()["id"]
    assert "This also ends" not in page(f"/projects/{garden}/")
    for day in range(20, 27):
        add(api, f"2027-04-{day}T09:00", f'Sow "row" {day}', garden)
    shown = page(f"/projects/{garden}/")
    assert f"/memory/{garden}/agenda/" in shown
    assert "ends the reminders “Sow &quot;row&quot; 20”" in shown and "24” and 2 more." in shown


def test_a_team_project_names_its_members(api, org, teammate, page):
    shop = api.call("POST", "/projects", {"name": "Shop", "org_id": str(org.id)}).json()["id"]
    assert "Members: only you, so far." in page(f"/projects/{shop}/")
    api.call("PUT", f"/scopes/{shop}/members/{teammate.username}", {"role": "member"})
    assert f"Members: you, {teammate.username}." in page(f"/projects/{shop}/")


def test_an_account_without_a_password_is_told_who_can_add_its_address(client, owner, settings):
    settings.GREPPA_EMAIL_URL, owner.email = "smtp://127.0.0.1", ""
    owner.set_unusable_password()
    owner.save()
    client.force_login(owner)
    assert "ask an administrator to add it" in client.get("/settings/reminders/").text
