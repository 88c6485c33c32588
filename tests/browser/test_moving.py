"""The page for importing, exporting and deleting an account."""

import zipfile
from contextlib import contextmanager

import psycopg
from playwright.sync_api import expect

from tests.browser.person import button
from tests.browser.test_every_page import findings
from tests.chat.portability.exports import CHATGPT, dumped

MARKUP = "<img src=x onerror=alert(1)>"


def choose(page, name, data):
    page.locator("#export-file").set_input_files({"name": name, "mimeType": "text/plain", "buffer": data})


@contextmanager
def held_import(page, site):
    """Sends an export, and holds its import back at the first message."""
    with psycopg.connect(site.postgres.url()) as holder:
        holder.execute("LOCK chat_message IN SHARE MODE")
        choose(page, "conversations.json", CHATGPT)
        yield


def test_stopping_an_import_first_says_what_memory_will_lack(ana, site):
    page = ana.open("/settings/data/")
    dialog = page.locator("#confirm")
    with held_import(page, site):
        button(page.locator("#imports"), "Stop").click()
        expect(dialog).to_contain_text("answers cannot recall those that memory has not taken in")
        page.keyboard.press("Escape")
        assert len(ana.api.get("/imports").json()["items"]) == 1
        button(page.locator("#imports"), "Stop").click()
        button(dialog, "Stop the import").click()
    expect(page.locator("#imports [data-remove-import]")).to_have_count(0)
    assert ana.api.get("/imports").json()["items"] == []


def test_import_export_and_delete(ana, site):
    page = ana.open("/settings/data/")
    rows = page.locator("#imports > li")
    with held_import(page, site):
        expect(page.get_by_role("progressbar", name="Imported so far")).to_be_visible()
    expect(rows.first).to_contain_text("1 conversation imported, 1 skipped")
    expect(rows.first).to_contain_text("Damaged — It is damaged")
    choose(page, "other.json", dumped({"title": MARKUP, "mapping": {}}))
    expect(rows.first).to_contain_text("It is empty.")
    expect(rows.first).to_contain_text(MARKUP)
    choose(page, "empty.json", b"")
    expect(page.locator("#uploads")).to_contain_text("The file is empty")
    assert findings(page) == []
    button(page, "Dismiss the report of other.json").click()
    expect(rows).to_have_count(1)

    with page.expect_download() as archive:
        button(page, "Export everything").click()
    assert "greppa.json" in zipfile.ZipFile(archive.value.path()).namelist()

    page.get_by_role("link", name="Balcony plants").click()
    page.locator(".topbar [popovertarget=conversation-menu]").click()
    with page.expect_download() as markdown:
        button(page, "Export as Markdown").click()
    assert markdown.value.suggested_filename == "Balcony plants.md"
    assert "Ferns and mint" in markdown.value.path().read_text()

    page.goto("/settings/data/")
    page.get_by_role("link", name="Delete account").click()
    page.get_by_label("Type your username").fill(ana.name)
    button(page, "Delete my account for good").click()
    expect(page.get_by_text("Your account is deleted.")).to_be_visible()
    assert ana.api.get("/conversations").status_code == 401
