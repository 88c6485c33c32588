import sys

from celery import Celery

from greppa.local.program import Program
from tests.support.processes import Process, wait_until
from tests.support.services import RedisServer

WORKER = """
import pathlib, threading, django
django.setup()
from greppa.celery import app
from greppa.processes.workers import work

@app.task(name="stuck")
def stuck(name):
    pathlib.Path(name).touch()
    threading.Event().wait()

work("memory", threads={"memory": 1, "background": 2})
"""


def test_a_backlog_in_one_queue_does_not_hold_up_another(tmp_path):
    redis = RedisServer(tmp_path).start()
    program = Program("worker", [sys.executable, "-c", WORKER], tmp_path, {"REDIS_URL": redis.url()})
    worker = Process(program, tmp_path / "worker.log").start()
    try:
        with Celery(broker=redis.url(), set_as_current=False) as app:
            for number in range(30):
                app.send_task("stuck", [f"background-{number}"], queue="background")
            wait_until(lambda: len(list(tmp_path.glob("background-*"))) == 2)
            app.send_task("stuck", ["urgent"], queue="memory")
        wait_until((tmp_path / "urgent").exists)
        assert len(list(tmp_path.glob("background-*"))) == 2
    finally:
        worker.kill()
        redis.kill()
