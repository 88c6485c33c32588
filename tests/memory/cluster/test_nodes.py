import shutil
import threading

import httpx2

from tests.support.installation import PASSWORD
from tests.support.processes import wait_until
from tests.support.stores import files_holding


def test_nothing_accepted_is_lost_with_a_node_and_its_disk(site, memory):
    documents = [memory.add(json={"text": "An early lighthouse."})]
    memory.wait(*documents)
    publishing, gone = threading.Event(), threading.Event()

    def swallow_the_swap(request, forward):
        if not (request.is_swap and memory.id in request.path):
            return forward()
        publishing.set()
        gone.wait(60)
        return None

    site.proxy.rule = swallow_the_swap
    documents += [memory.add(json={"text": f"Late lighthouse {number}."}) for number in range(5)]
    assert publishing.wait(60)
    assert {memory.status(document) for document in documents[1:]} == {"queued"}
    node = site.processes["memory"][-1]
    node.kill()
    shutil.rmtree(node.home)
    site.redis.flush()
    site.proxy.rule = None
    gone.set()

    site.start("memory", own_home=True)
    memory.wait(*documents)
    assert memory.found("lighthouse") == set(documents)


def test_opening_the_chat_brings_the_scope_to_the_worker_that_will_answer(site, memory):
    memory.wait(memory.add(json={"text": "Warm ferns."}))
    worker = site.start("generation", own_home=True)
    assert not files_holding(worker.home, b"Warm ferns.")
    with httpx2.Client(base_url=site.url, trust_env=False, follow_redirects=True, timeout=60) as browser:
        page = browser.get("/")
        form = {"login": "ana", "password": PASSWORD, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        assert browser.post(page.url, data=form).url.path == "/"
    wait_until(lambda: files_holding(worker.home, b"Warm ferns."), "the scope to arrive", interval=0.1)
    worker.kill()


def test_an_original_of_many_chunks_comes_back_whole(site, memory):
    data = b"Some words." + b" " * 3_000_000
    document = memory.add(files={"file": ("big.txt", data)})
    assert memory.client.get(f"{memory.path}/documents/{document}/original").content == data
    assert "synchronous iterators" not in site.logs()
