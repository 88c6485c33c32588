import socketserver
import threading

import pytest

from greppa.local.ports import free_port
from greppa.providers import llm
from greppa.providers.replies import ModelError, ModelSilent, ThinkFilter
from greppa.providers.spec import ModelSpec
from tests.support.model import Reply
from tests.support.processes import wait_until

HELLO = [{"role": "user", "content": "Hello"}]


def spec(url):
    return ModelSpec(name="shown", remote_name="remote", base_url=url)


def stream(model, reply, **options):
    model.answers.append(reply)
    pieces = []
    options = {"on_progress": pieces.extend, "check": lambda: None, "silence": 30, **options}
    return llm.stream(spec(model.url), HELLO, **options), pieces


def test_a_stream_gives_its_pieces_and_usage(model):
    reply, pieces = stream(model, Reply("One two three", end="length"))
    assert pieces == ["One", " two", " three"]
    assert (reply.text, reply.finish_reason, reply.usage["completion_tokens"]) == (
        "One two three",
        "length",
        3,
    )
    assert model.streamed[0]["model"] == "remote"


def test_reasoning_is_never_text(model):
    pieces = [
        {"reasoning": "a"},
        {"reasoning_content": "b"},
        "<thi",
        "nk>c</th",
        "ink>\n\n",
        "Yes",
        " <think>",
    ]
    assert stream(model, Reply(pieces=pieces))[0].text == "Yes <think>"


@pytest.mark.parametrize(
    ("raw", "text"),
    [(" <think>no</think>\nYes", "Yes"), ("<thin air", "<thin air"), ("<th", "<th"), ("<think>no", "")],
)
def test_think_tags_may_be_cut_anywhere(raw, text):
    for cut in range(len(raw)):
        thinking = ThinkFilter()
        assert thinking.feed(raw[:cut]) + thinking.feed(raw[cut:]) + thinking.rest() == text


def test_text_is_made_storable(model):
    assert stream(model, Reply(pieces=["a\x00", "\ud83d", "\ude00", "\ude00"]))[0].text == "a😀\ufffd"


def test_tool_calls_that_share_an_index_are_split(model):
    reply, _ = stream(model, Reply(tool_calls=[("search", {"query": "a"}), ("remember", {"text": "b"})]))
    calls = [(call.name, call.arguments) for call in reply.tool_calls]
    assert calls == [("search", '{"query": "a"}'), ("remember", '{"text": "b"}')]


@pytest.mark.parametrize(
    ("reply", "words", "retryable"),
    [
        (Reply("Half", end="close"), "closed the connection", True),
        (Reply("Half", end="error"), "scripted failure", True),
        (Reply("Overloaded", status=500), "500: Overloaded", True),
        (Reply("No such model", status=404), "404: No such model", False),
        (Reply("Wrong key sk-123", status=401), "401: it refused the API key.$", False),
        (Reply(pieces=[{"content": 7}]), "not in the OpenAI format", True),
    ],
)
def test_failures_name_their_cause(model, reply, words, retryable):
    with pytest.raises(ModelError, match=words) as failure:
        stream(model, reply)
    assert failure.value.retryable is retryable
    assert len(model.streamed) == 1


def test_a_server_that_is_not_there():
    with pytest.raises(ModelError, match="could not be reached"):
        llm.complete(spec(f"http://127.0.0.1:{free_port()}/v1"), HELLO, max_tokens=5)


def test_a_server_that_speaks_no_http():
    class Greeter(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(65536)
            self.request.sendall(b"-ERR unknown command\r\n\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), Greeter) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with pytest.raises(ModelError, match="could not be reached"):
            llm.complete(spec(f"http://127.0.0.1:{server.server_address[1]}/v1"), HELLO, max_tokens=5)


def test_keep_alives_are_not_progress(model):
    def once_it_has_arrived():
        wait_until(lambda: model.streamed, "the request")

    with pytest.raises(ModelSilent):
        stream(model, Reply(end="keep-alive"), silence=0.3, check=once_it_has_arrived)
    wait_until(lambda: model.hangups, "the request to be closed")


def test_a_request_is_closed_even_before_its_headers(model):
    def check():
        if model.streamed:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        stream(model, Reply("Late", hold=threading.Event(), hold_after=-1), check=check)
    wait_until(lambda: model.hangups, "the request to be closed")


def test_parameters_that_a_server_refuses_by_name_are_left_out(model):
    def picky(body):
        if "max_tokens" in body:
            return Reply("Use 'max_completion_tokens' instead of 'max_tokens'.", status=400)
        return Reply("Unsupported: 'temperature'.", status=400) if "temperature" in body else "Fine"

    model.on_plain = picky
    assert [llm.complete(spec(model.url), HELLO, max_tokens=5).text for _ in range(2)] == ["Fine", "Fine"]
    assert len(model.plain) == 4
    assert model.plain[-1]["max_completion_tokens"] == 5


def test_a_key_from_the_environment_goes_to_no_other_server(model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-private")
    llm.complete(spec(model.url), HELLO, max_tokens=5)
    assert model.authorizations == ["Bearer none"]
