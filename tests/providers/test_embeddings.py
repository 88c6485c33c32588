import json
import multiprocessing
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from greppa.local.ports import free_port
from greppa.providers import embeddings
from greppa.providers.embeddings import EmbeddingError, LocalEmbedder, RemoteEmbedder, download
from tests.support.model import ScriptedModel


def test_the_default_model_knows_meaning():
    cat, tax, query = LocalEmbedder().embed(["My cat sleeps all day.", "Tax is due.", "feline pet animal"])
    assert cat.shape == (384,)
    assert cat @ query > tax @ query + 0.2


def test_a_vector_does_not_depend_on_its_batch():
    texts = [
        "short",
        "a far longer text " * 200,
        "",
        "\ud800",
        "杭州",
        *(f"text {n} " * n for n in (9, 90, 30)),
    ]
    together = LocalEmbedder().embed(texts)
    assert np.allclose(np.linalg.norm(together, axis=1), 1)
    assert np.allclose(together, [LocalEmbedder().embed([text])[0] for text in texts], atol=1e-4)


def test_a_downloaded_model_needs_no_request(monkeypatch):
    folder = download()
    monkeypatch.delattr(embeddings, "hf_hub_download")
    assert download() == download(str(folder)) == folder


def test_a_folder_that_is_no_model_says_what_is_wrong(tmp_path):
    with pytest.raises(EmbeddingError, match=r"needs tokenizer\.json"):
        LocalEmbedder(tmp_path).embed(["a"])
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("damaged")
    with pytest.raises(EmbeddingError, match="cannot be loaded"):
        LocalEmbedder(tmp_path).embed(["a"])


def test_a_forked_process_embeds_with_its_own_session():
    expected = LocalEmbedder().embed(["hello"])
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.allclose(pool.apply_async(LocalEmbedder().embed, [["hello"]]).get(120), expected)


def test_a_server_gives_the_dimension_and_is_sent_only_its_own_key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "another-service")
    with ScriptedModel() as server:
        server.on_embed = lambda text: [float(text), 1.0, 0.0]
        vectors = RemoteEmbedder(server.url, "remote", "key").embed([str(n) for n in range(70)])
        RemoteEmbedder(server.url, "remote").embed(["1"])
    assert np.allclose(vectors[:, 0] / vectors[:, 1], range(70))
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1)
    assert server.authorizations == ["Bearer key"] * 3 + ["Bearer none"]


class Canned(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        status, body = self.server.reply
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if isinstance(body, str) else "application/json")
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def embed_with_reply():
    with HTTPServer(("127.0.0.1", 0), Canned) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

        def embed(status, body):
            server.reply = status, body
            return RemoteEmbedder(f"http://127.0.0.1:{server.server_port}", "remote").embed(
                ["secret", "text"]
            )

        yield embed
        server.shutdown()


def data(*vectors, indexes=(0, 1)):
    return {"data": [{"index": i, "embedding": vector} for i, vector in zip(indexes, vectors, strict=False)]}


def test_replies_out_of_order_are_put_in_order(embed_with_reply):
    assert embed_with_reply(200, data([0, 2], [2, 0], indexes=(1, 0))).tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (401, {"error": {"message": "secret"}}, "HTTP 401"),
        (200, {"error": {"message": "secret"}}, "not one vector for each"),
        (200, "<html>secret</html>", "not one vector for each"),
        (200, data([1, 2]), "not one vector for each"),
        (200, data([1, 2], [1]), "not one vector for each"),
        (200, data([1, 2], ["secret", 1]), "not one vector for each"),
        (200, data([1, 2], [0, 0]), "zero or not finite"),
        (200, data([1, 2], [None, 1]), "zero or not finite"),
        (200, data([], []), "zero or not finite"),
    ],
)
def test_a_bad_reply_names_its_cause_and_quotes_no_text(embed_with_reply, status, body, cause):
    with pytest.raises(EmbeddingError, match=cause) as raised:
        embed_with_reply(status, body)
    assert "secret" not in str(raised.value)


def test_a_server_that_is_down_is_named_as_the_cause():
    with pytest.raises(EmbeddingError, match="could not be reached"):
        RemoteEmbedder(f"http://127.0.0.1:{free_port()}", "remote").embed(["a"])
