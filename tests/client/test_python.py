import subprocess
import sys
import threading

import pytest

from greppa.client import AsyncClient, Client, GreppaError
from greppa.local.ports import free_port
from tests.support.installation import run_greppa
from tests.support.journeys import NOTE
from tests.support.model import Reply


def test_the_blocking_client_rides_out_a_flaky_network(live, flaky):
    with Client(flaky.url, live.person().key) as greppa:
        *_, last = greppa.stream(greppa.send("hi").message_id)
    assert last.text == last.data["text"] == flaky.text
    assert flaky.cuts > 2 and len(live.model.streamed) == 1


def test_a_misspelt_keyword_is_named(live):
    with Client(live.url, live.person().key) as greppa, pytest.warns(UserWarning, match="'temporay'"):
        greppa.ask("hi", temporay=True)


async def test_the_async_client_rides_out_a_flaky_network(live, flaky):
    async with AsyncClient(flaky.url, live.person().key) as greppa:
        events = [event async for event in greppa.stream((await greppa.send("hi")).message_id)]
    assert events[-1].text == flaky.text
    assert flaky.cuts > 2 and len(live.model.streamed) == 1


def test_resume_and_cancel(live):
    live.model.answers.extend([Reply("Half an", end="close"), Reply("One two", hold=threading.Event())])
    with Client(live.url, live.owner.key) as greppa:
        answer = greppa.send("hi").message_id
        seen = next(event for event in greppa.stream(answer) if event.text == "One")
        greppa.cancel(answer)
        [last] = greppa.resume(answer, after=seen.cursor, text=seen.text)
        assert (last.text, greppa.wait(answer).status) == ("One", "cancelled")


async def test_notes_search_and_a_cited_answer(live):
    async with AsyncClient(live.url, live.person().key) as greppa:
        note = await greppa.indexed((await greppa.add_note(NOTE, title="Cat")).id)
        [hit] = await greppa.search("feline pet animal")
        assert (hit.document_id, hit.title, hit.text) == (note.id, "Cat", NOTE)
        assert [source.id for source in (await greppa.ask("Where does my cat sleep?")).sources] == [hit.id]
        await greppa.delete_document(note.id)
        with pytest.raises(GreppaError, match="not found"):
            await greppa.document(note.id)


def test_failures_carry_their_code(live):
    live.model.answers.append(Reply("Unknown model", status=404))
    nowhere = f"http://127.0.0.1:{free_port()}"
    attempts = {
        "generation_failed": lambda: Client(live.url, live.owner.key).ask("hi"),
        "not_found": lambda: Client(live.url, live.owner.key).wait("nothing"),
        "unauthorized": lambda: Client(live.url, "wrong").send("hi"),
        "network": lambda: Client(nowhere, "key", patience=0.2).send("hi"),
    }
    for code, attempt in attempts.items():
        with pytest.raises(GreppaError) as failure:
            attempt()
        assert failure.value.code == code


def test_the_client_loads_no_django():
    check = "import sys, greppa.client; sys.exit('django' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_greppa_ask_prints_the_final_text_alone(live):
    live.model.answers.extend([Reply("Half an", end="close"), "Plain \x1b]0;title\x07text"])
    env = {"GREPPA_HOME": str(live.home), "GREPPA_URL": live.url}
    asked = run_greppa("ask", "-", env=env | {"GREPPA_API_KEY": live.owner.key}, input="hi")
    assert asked.stdout == "Plain ]0;titletext\n"
    refused = run_greppa("ask", "hi", env=env, check=False)
    assert refused.returncode == 1 and "greppa addkey" in refused.stderr


def test_reasoning_resumes_like_tokens(live, flaky):
    thought = " ".join(f"thought{number}" for number in range(150))
    pieces = [{"reasoning": f"{word} "} for word in thought.split()]
    live.model.answers.append(Reply(pieces=[*pieces, "Yes"], delay=0.01))
    with Client(flaky.url, live.person().key) as greppa:
        *_, last = greppa.stream(greppa.send("hi").message_id)
    assert (
        (last.text, last.reasoning) == ("Yes", f"{thought} ") == (last.data["text"], last.data["reasoning"])
    )
    assert flaky.cuts > 2
