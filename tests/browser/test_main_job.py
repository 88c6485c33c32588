"""What a new user does first, against the real `greppa up` and a real small model."""

import pytest
from playwright.sync_api import expect

from tests.browser.person import Person, answer, ask, button
from tests.support.installation import PASSWORD
from tests.support.up import Up

NOTE = "My cat Biscuit sleeps on the radiator."
# A real model on a busy machine.
ANSWER_MS = 180_000


@pytest.mark.timeout(900)
def test_a_note_is_cited_in_an_answer_that_outlives_its_tab_and_a_restart(browser, tmp_path):
    with Up(tmp_path) as up:
        ana = Person(browser, up)
        page = ana.open(up.setup_url)
        page.locator("[name=username]").fill("ana")
        page.locator("[name=password1]").fill(PASSWORD)
        page.locator("[name=password2]").fill(PASSWORD)
        page.keyboard.press("Enter")

        button(page, "Use a stronger one").click()
        expect(page.get_by_role("dialog")).to_contain_text("GREPPA_LLM_MODEL")
        page.keyboard.press("Escape")
        page.get_by_role("link", name="Save a note").click()
        page.get_by_label("New note").fill(NOTE)
        button(page, "Save note").click()
        expect(page.get_by_role("link", name=NOTE)).to_be_visible()
        expect(page.get_by_text("Indexing")).to_have_count(0)

        page.get_by_role("link", name="New chat").click()
        ask(page, "Where does my feline pet like to nap?")
        expect(answer(page)).not_to_be_empty(timeout=ANSWER_MS)
        path = page.url
        page.close()

        page = ana.open(path)
        expect(page.get_by_text("Why this answer")).to_be_visible(timeout=ANSWER_MS)
        stored = page.request.get(
            f"/api/v1/messages/{page.locator('.answer').get_attribute('data-id')}"
        ).json()
        assert stored["status"] == "done"
        assert page.locator(".answer > .message-tools [data-copied]").text_content() == stored["text"]
        whole = answer(page).text_content()
        page.close()

        assert up.stop() == 0
        up.start()
        page = ana.open(path)
        assert answer(page).text_content() == whole
        # Whether so small a model's words earn a citation is chance. If not, the note is listed as recalled.
        for fold in page.get_by_text("1 source recalled").all():
            fold.click()
        page.get_by_role("list", name="Sources").get_by_role("link", name=NOTE).click()
        expect(page.get_by_role("dialog").locator("#cited")).to_have_text(NOTE)
        ana.close()
    assert ana.problems == []
