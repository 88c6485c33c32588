"""A whole installation on real processes, for tests and benchmarks.

    with Installation(env=model.env) as site:      # its own home, Postgres and Redis
        site.start_all()                           # one web, generation, memory and sweep
        second = site.start("generation", own_home=True)
        with site.client(site.add_user("ana")) as client: ...
        second.kill(); site.redis.wipe(); site.postgres.restart(); second.start()

Every process, Postgres and Redis too, is a `Process`, and keeps its address across restarts.
"""

import atexit
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import httpx2
import redis

from greppa.base.metrics import process_name
from greppa.local.ports import LOOPBACK, free_port
from greppa.local.probing import status as answers
from greppa.local.program import Program
from greppa.local.up import GREPPA
from greppa.processes import presence
from tests.support.processes import Process, wait_until
from tests.support.services import PostgresServer, RedisServer

PASSWORD = "correct horse battery staple"


def bare_environment():
    """This process's environment, without any of its settings."""
    ours = ("GREPPA_", "DATABASE_URL", "REDIS_URL", "DJANGO_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    downloads = os.environ.get("GREPPA_DOWNLOADS", "")
    return {**kept, "GREPPA_ENV_FILE": os.devnull, "GREPPA_DOWNLOADS": downloads}


def run_greppa(*arguments, env, input="", check=True, command=GREPPA):
    """Run a command to its end with only the given settings."""
    result = subprocess.run(
        [*command, *map(str, arguments)],
        env=bare_environment() | env,
        input=input,
        capture_output=True,
        text=True,
    )
    if check and result.returncode:
        raise RuntimeError(f"greppa {arguments[0]} failed:\n{result.stdout}{result.stderr}")
    return result


class Site:
    """What tests do with any running installation, which provides `url` and `run`."""

    def add_user(self, name, admin=False):
        """Create an account with PASSWORD, and return an API key of it."""
        self.run("adduser", name, "--password-stdin", *(["--admin"] if admin else []), input=PASSWORD)
        return self.run("addkey", name).stdout.strip()

    def client(self, key, url=None, **options):
        return httpx2.Client(
            base_url=f"{url or self.url}/api/v1",
            headers={"Authorization": f"Bearer {key}"},
            timeout=60,
            trust_env=False,
            **options,
        )

    def wait_healthy(self):
        wait_until(lambda: answers(f"{self.url}/healthz") == 200, "/healthz", interval=0.1)


@cache
def _migrated_cluster():
    """Made once per run, since copying a cluster is far quicker than creating and migrating one."""
    folder = Path(tempfile.mkdtemp(prefix="greppa-template-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    server = PostgresServer(folder).start()
    try:
        url = server.create_database("greppa")
        env = {"GREPPA_HOME": str(folder / "home"), "DATABASE_URL": url, "REDIS_URL": "redis://unused"}
        run_greppa("migrate", "--skip-checks", env=env)
    finally:
        server.stop()
    return server.recipe.folder


class Installation(Site):
    def __init__(self, env=None):
        self.folder = Path(tempfile.mkdtemp(prefix="greppa-site-"))
        self.home = self.folder / "home"
        self.home.mkdir()
        subprocess.run(["cp", "-Rp", _migrated_cluster(), self.folder], check=True)
        self.postgres = PostgresServer(self.folder)
        self.redis = RedisServer(self.folder)
        self.processes = {role: [] for role in presence.ROLES}
        self.env = {
            "GREPPA_HOME": str(self.home),
            "GREPPA_SECRET_KEY": secrets.token_urlsafe(48),
            "GREPPA_LOG_ERROR_TEXT": "true",
            "DATABASE_URL": self.postgres.url(),
            "REDIS_URL": self.redis.url(),
            **(env or {}),
        }

    def __enter__(self):
        self.postgres.start()
        self.redis.start()
        return self

    def __exit__(self, kind, error, traceback):
        if kind:
            print(self.logs(), file=sys.stderr)
        for process in self._all():
            process.kill()
        self.redis.kill()
        self.postgres.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    @property
    def url(self):
        """Of the first web process."""
        return self.processes["web"][0].url

    def start(self, role, env=None, own_home=False, wait=True):
        """Start one more process. With `own_home` it shares no cache; with a bucket too, no disk at all."""
        name = f"{role}-{len(self.processes[role]) + 1}"
        env = self.env | (env or {})
        if own_home:
            env["GREPPA_HOME"] = str(self._another_home(name, share_objects="GREPPA_S3_BUCKET" not in env))
        port = free_port()
        command = [*GREPPA, role, *([f"--port={port}"] if role == "web" else [])]
        program = Program(name, command, self.folder, env)
        process = Process(program, self.folder / f"{name}.log", base_environment=bare_environment())
        process.home = Path(env["GREPPA_HOME"])
        if role == "web":
            process.port, process.url = port, f"http://{LOOPBACK}:{port}"
            process.is_ready = lambda: answers(f"{process.url}/healthz") is not None
        else:
            process.is_ready = lambda: self._is_present(role, process.pid)
        self.processes[role].append(process)
        return process.start(wait)

    def start_all(self, own_homes=False, **counts):
        """Start one of each process, or as many as `counts` says, and wait until all are ready."""
        started = [
            self.start(role, own_home=own_homes, wait=False)
            for role in presence.ROLES
            for _ in range(counts.get(role, 1))
        ]
        for process in started:
            process.wait_ready()
        return self

    def run(self, *arguments, env=None, **options):
        return run_greppa(*arguments, env=self.env | (env or {}), **options)

    def logs(self, lines=40):
        """The end of every log."""
        return "\n".join(
            f"--- {process.program.name}\n" + "\n".join(process.log().splitlines()[-lines:])
            for process in [*self._all(), self.postgres]
        )

    def _all(self):
        return [process for processes in self.processes.values() for process in processes]

    def _another_home(self, name, share_objects):
        home = self.folder / f"home-{name}"
        home.mkdir()
        if share_objects:
            (self.home / "objects").mkdir(exist_ok=True)
            (home / "objects").symlink_to(self.home / "objects")
        return home

    def _is_present(self, role, pid):
        with redis.Redis.from_url(self.redis.url(), decode_responses=True) as client:
            return process_name(pid) in presence.alive(client, role)
