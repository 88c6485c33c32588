"""An answer as it arrives, whatever happens to the page meanwhile."""

import re
import threading

from playwright.sync_api import expect

from chat.rendering import render
from tests.browser.person import answer, ask, box, button, finished
from tests.browser.relay import Relay
from tests.chat.test_rendering import HOSTILE
from tests.support.model import Reply
from tests.support.processes import DEADLINE, wait_until

TEXT = "One **two** three four five six."
BEGUN, WHOLE = "One two three", "One two three four five six."


def held(model, text=TEXT, after=3):
    """Queues an answer that pauses after some words, until the returned event is set."""
    release = threading.Event()
    model.answers.append(Reply(text, hold=release, hold_after=after))
    return release


def test_a_reload_and_a_second_tab_pick_the_answer_up(ana, model):
    release = held(model)
    page = ana.open()
    ask(page, "Count for me")
    expect(answer(page).locator("strong")).to_have_text("two")
    expect(page.locator(".cue")).to_have_text("Writing")
    page.reload()
    tabs = [page, ana.open(page.url)]
    for tab in tabs:
        expect(answer(tab)).to_have_text(BEGUN)
    release.set()
    for tab in tabs:
        finished(tab)
        expect(answer(tab)).to_have_text(WHOLE)
    assert len(model.streamed) == 1


def test_a_dropped_network_mends_by_itself(people, site, model):
    first, second = threading.Event(), threading.Event()
    pieces = ["One", " two", " three", " four", lambda: second.wait(60) and " five six."]
    model.answers.append(Reply(pieces=pieces, hold=first, hold_after=2))
    with Relay(site.processes["web"][0].port) as network:
        page = people(url=network.url).open()
        ask(page, "Count for me")
        expect(answer(page)).to_have_text("One two")
        network.cut = True
        expect(page.get_by_text("Reconnecting")).to_be_visible()
        first.set()
        network.cut = False
        expect(answer(page)).to_have_text("One two three four")
        expect(page.get_by_text("Reconnecting")).to_be_hidden()
        second.set()
        finished(page)
        expect(answer(page)).to_have_text(WHOLE)
    assert len(model.streamed) == 1


def test_a_question_whose_acceptance_is_lost_is_answered_once(ana, model):
    page = ana.open()
    accepted = []
    page.route("**/api/v1/chat", lambda route: accepted.append(route.fetch()))
    box(page).fill("Only once")
    box(page).press("Enter")
    expect(page.get_by_role("navigation").get_by_role("listitem")).to_have_count(1)
    page.close()

    page = ana.open()
    expect(box(page)).to_have_value("Only once")
    box(page).press("Enter")
    finished(page)
    assert len(ana.api.get("/conversations").json()["items"]) == len(model.streamed) == 1


def test_text_is_shown_even_when_it_cannot_be_rendered(ana, model):
    release = held(model)
    page = ana.open()
    page.route("**/render/", lambda route: route.abort())
    ask(page, "Count for me")
    expect(answer(page)).to_have_text("One **two** three")
    release.set()
    expect(answer(page)).to_have_text(WHOLE)


def test_finished_blocks_are_not_sent_again(ana, model):
    release, more = threading.Event(), threading.Event()
    start = "# Plan\n\nFirst **step**.\n\n- one\n- two\n\nThen\nrest\nwell"

    def later():
        return more.wait(DEADLINE) and " End."

    model.answers.append(Reply(pieces=[start, " and *sleep*.", later], hold=release))
    page = ana.open()
    ask(page, "Plan for me")
    expect(answer(page).locator("li")).to_have_count(2)
    with page.expect_request(lambda request: "sleep" in (request.post_data or "")) as sent:
        release.set()
    expect(answer(page).locator("em")).to_have_text("sleep")
    assert sent.value.post_data_json["text"] == "Then\nrest\nwell and *sleep*."
    expect(answer(page).locator("h3, li, strong")).to_have_text(["Plan", "step", "one", "two"])
    more.set()
    finished(page)


def gated(model, *pieces):
    """Queues an answer of which each piece after the first, and the end, waits for its event."""
    gates = [threading.Event() for _ in pieces]
    later = [
        lambda gate=gate, piece=piece: gate.wait(DEADLINE) and piece
        for gate, piece in zip(gates, [*pieces[1:], "\n"], strict=True)
    ]
    model.answers.append(Reply(pieces=[pieces[0], *later]))
    return gates


def test_text_that_was_shown_raw_stays_when_an_older_rendering_arrives(ana, model):
    more, end = gated(model, "**First** part.", "\n\n**Second** part.")
    page, waiting = ana.open(), []
    page.route("**/render/", lambda route: waiting.append(route))
    ask(page, "Two parts")
    wait_until(lambda: page.wait_for_timeout(20) or waiting, "the first rendering to be asked for")
    more.set()
    expect(answer(page)).to_contain_text("**Second** part.")
    for route in [each for each in waiting if "Second" not in each.request.post_data]:
        route.continue_()
    expect(answer(page).locator("strong")).to_have_text("First")
    assert "**Second** part." in answer(page).text_content()
    end.set()
    finished(page)


def test_words_never_land_in_the_wrong_cell(ana, model):
    more, end = gated(model, "| a | b | c |\n|---|---|---|\n| 1 | Pla", "nt")
    page = ana.open()
    ask(page, "A table")
    expect(answer(page).locator("td")).to_have_text(["1", "Pla", ""])
    page.route("**/render/", lambda route: None)
    more.set()
    expect(answer(page).locator(".unrendered")).to_have_text("nt")
    expect(answer(page).locator("td")).to_have_text(["1", "Pla", ""])
    end.set()
    finished(page)


def test_a_block_of_code_keeps_its_selection_focus_and_scrolling_as_it_grows(ana, model):
    more, end = gated(model, f"```python\ndef first(): return {'1 + ' * 80}1\n", "import os\n```\n\nDone")
    page = ana.open()
    ask(page, "Some code")
    word = answer(page).locator("pre span", has_text="first")
    word.evaluate("word => getSelection().selectAllChildren(word)")
    block = answer(page).locator("pre")
    block.evaluate("block => { block.focus(); block.scrollLeft = 30 }")
    more.set()
    expect(answer(page).locator("p")).to_have_text("Done")
    kept = "block => [String(getSelection()), block === document.activeElement, block.scrollLeft]"
    assert block.evaluate(kept) == ["first", True, 30]
    end.set()
    finished(page)
    assert block.evaluate("block => block.scrollLeft") == 30


def test_a_long_tables_rows_are_not_shown_raw_between_its_renderings(ana, model):
    rows = "".join(f"| {number} | {'word ' * 20}|\n" for number in range(150))
    more, end = gated(model, f"| a | b |\n|---|---|\n{rows}", "| last | row |\n")
    page = ana.open()
    ask(page, "A long table")
    expect(answer(page).locator("tbody tr")).to_have_count(150)
    answer(page).evaluate(
        """answer => new MutationObserver(() => window.wasRaw ||= answer.textContent.includes("|"))
            .observe(answer, { childList: true, subtree: true, characterData: true })"""
    )
    more.set()
    expect(answer(page).locator("tbody tr")).to_have_count(151)
    assert page.evaluate("window.wasRaw") is False
    end.set()
    finished(page)


def typed_before_the_scripts(page, text):
    waiting = []
    page.route("**/js/chat/index*.js", lambda route: waiting.append(route))
    page.goto("/", wait_until="commit")
    wait_until(page.locator("#question").is_visible, "the box")
    page.keyboard.type(text)
    wait_until(lambda: page.wait_for_timeout(20) or waiting, "the script to be asked for")
    waiting[0].continue_()


def test_enter_before_the_pages_scripts_have_arrived_sends_the_question(ana, model):
    page = ana.context.new_page()
    typed_before_the_scripts(page, "Early\n")
    finished(page)
    assert model.streamed[0]["messages"][-1]["content"].endswith("Early")


def test_early_typing_joins_a_draft_on_a_line_of_its_own(ana):
    page = ana.open()
    box(page).fill("A draft")
    typed_before_the_scripts(page, "New words")
    expect(box(page)).to_have_value("A draft\nNew words")


def test_stop_keeps_the_text_so_far(ana, model):
    held(model)
    page = ana.open()
    ask(page, "Count for me")
    expect(answer(page)).to_have_text(BEGUN)
    button(page, "Stop").click()
    expect(page.get_by_text("You stopped this answer.")).to_be_visible()
    expect(answer(page)).to_have_text(BEGUN)
    expect(button(page, "Stop")).to_be_hidden()
    wait_until(lambda: model.hangups == 1, "the request to the model to close")


def test_a_draft_that_the_model_broke_off_is_discarded(ana, model):
    model.answers.append(Reply("A false start", end="close"))
    release = held(model)
    page = ana.open()
    ask(page, "Count for me")
    expect(answer(page)).to_have_text(BEGUN)
    release.set()
    expect(answer(page)).to_have_text(WHOLE)


def test_a_failure_is_shown_with_a_retry_and_the_question_is_kept(ana, model):
    model.answers.extend([Reply("Wrong key", status=401), Reply("It works now.", end="length")])
    page = ana.open()
    ask(page, "Is anybody there?")
    expect(page.locator(".answer").get_by_role("alert")).to_contain_text(re.compile("key|401"))
    button(page, "Retry").click()
    expect(answer(page)).to_have_text("It works now.")
    expect(page.locator(".bubble")).to_have_text("Is anybody there?")
    expect(page.get_by_text("this answer is cut off")).to_be_visible()
    button(page, "Continue").click()
    expect(answer(page)).to_have_text("This is a scripted answer.")


def test_a_refused_question_stays_in_the_box(ana):
    page = ana.open()
    box(page).fill("A NUL: \0")
    box(page).press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("contains a NUL character")
    expect(box(page)).to_have_value("A NUL: \0")


def test_hostile_text_is_inert_while_it_arrives_and_afterwards(ana, model):
    model.answers.append(Reply(pieces=list(HOSTILE), delay=0.005))
    page = ana.open()
    page.on("dialog", lambda dialog: ana.problems.append("A script ran."))
    page.evaluate("""() => {
        window.active = [];
        const thread = document.getElementById("thread");
        const look = () => active.push(...thread.querySelectorAll("script, img, style, [href^=javascript]"));
        new MutationObserver(look).observe(thread, {childList: true, subtree: true});
    }""")
    ask(page, HOSTILE)
    finished(page)
    assert page.evaluate("active.length") == 0
    page.reload()
    expect(answer(page)).to_contain_text("R$ 10 and R$ 20. <script>alert(1)</script>")
    assert page.locator(".bubble").text_content() == HOSTILE


def test_the_browser_finds_nothing_to_run_or_fetch_at_any_prefix_of_hostile_text(ana):
    """A live answer is rendered only a few times a second, so a stream alone would skip most prefixes."""
    prefixes = [render(HOSTILE[:end]) for end in range(len(HOSTILE) + 1)]
    active = ana.open().evaluate(
        """prefixes => prefixes.flatMap(html => {
            const thread = document.getElementById("thread");
            thread.innerHTML = html;
            const links = [...thread.querySelectorAll("a")].filter(link => link.protocol !== "https:");
            return [...links, ...thread.querySelectorAll("script, img, style, [src], [style], [onerror]")];
        })""",
        prefixes,
    )
    assert active == []


def test_the_thread_follows_new_text_only_while_the_reader_is_at_its_end(ana, model):
    lines = [f"Line {number}.\n\n" for number in range(120)]
    first, second = threading.Event(), threading.Event()
    pieces = [*lines, lambda: second.wait(60) and "The end."]
    model.answers.append(Reply(pieces=pieces, hold=first, hold_after=60))
    page = ana.open()
    ask(page, "Write at length")
    expect(page.get_by_text("Line 59.", exact=True)).to_be_in_viewport()

    line = page.get_by_text("Line 10.", exact=True)
    line.scroll_into_view_if_needed()
    expect(button(page, "Go to the latest message")).to_be_visible()
    place = line.bounding_box()["y"]
    first.set()
    expect(page.get_by_text("Line 119.", exact=True)).to_be_attached()
    assert line.bounding_box()["y"] == place
    second.set()
    finished(page)
    assert line.bounding_box()["y"] == place
    page.reload()
    assert abs(line.bounding_box()["y"] - place) < 2

    button(page, "Go to the latest message").click()
    expect(page.get_by_text("The end.", exact=True)).to_be_in_viewport()
