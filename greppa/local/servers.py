"""A home's servers: those that are configured are checked, and the others are run for as long as needed.

One command at a time owns a home, and it starts by ending whatever an earlier owner left running.
"""

import fcntl
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from greppa.home import Home
from greppa.local import addresses, pidfiles
from greppa.local.errors import StartError
from greppa.local.ollama import Ollama
from greppa.local.postgres import Postgres
from greppa.local.progress import step, warn
from greppa.local.redis import Redis
from greppa.local.supervisor import Supervisor, end_leftovers

# Chosen for a short first run on any laptop. GREPPA_STARTER_MODEL names another model on the hub.
STARTER_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"

Recipe = Postgres | Redis | Ollama


@dataclass
class Servers:
    # The settings that lead to the servers that are run here.
    settings: dict[str, str] = field(default_factory=dict)
    supervisors: list[Supervisor] = field(default_factory=list)


@contextmanager
def own(home: Home, purpose: str) -> Iterator[None]:
    """Be the home's only owner. Signals to stop become one KeyboardInterrupt, so that cleanup finishes."""
    addresses.check_forms(os.environ)
    try:
        home.create()
        lock = (home.run / "owner").open("a+")
    except OSError as error:
        raise StartError(f"Cannot use {home.path}: {error.strerror}. Choose another GREPPA_HOME.") from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.seek(0)
            raise StartError(
                f"Greppa is already running in {home.path} ({lock.read()}). "
                "Stop it first, or choose another GREPPA_HOME."
            ) from None
        lock.truncate(0)
        lock.write(f"process {os.getpid()}, {purpose}")
        lock.flush()
        _interrupt_once()
        end_leftovers(home)
        home.services_file.unlink(missing_ok=True)
        try:
            yield
        finally:
            home.services_file.unlink(missing_ok=True)


def is_owned(home: Home) -> bool:
    return pidfiles.is_held(home.run / "owner")


@contextmanager
def running(home: Home, recipes: list[Recipe | None]) -> Iterator[Servers]:
    """Run the recipes that `postgres`, `redis` and `ollama` gave."""
    programs = [(recipe, recipe.prepare()) for recipe in recipes if recipe]
    if not programs:
        yield Servers()
        return
    with Supervisor(home, "servers", [program for _, program in programs]) as supervisor:
        settings: dict[str, str] = {}
        for recipe, program in programs:
            with step(f"Starting {program.name.capitalize()}"):
                supervisor.wait_until(recipe.is_ready, program.name)
                settings |= recipe.open()
        yield Servers(settings, [supervisor])


def postgres(home: Home) -> Postgres | None:
    if "DATABASE_URL" not in os.environ:
        return Postgres(home.postgres)
    addresses.check_postgres(os.environ["DATABASE_URL"])
    return None


def redis(home: Home) -> Redis | None:
    if "REDIS_URL" not in os.environ:
        return Redis(home.path / "redis")
    addresses.check_redis(os.environ["REDIS_URL"])
    return None


def ollama(home: Home) -> Ollama | None:
    if "GREPPA_LLM_BASE_URL" not in os.environ:
        threads = os.environ.get("GREPPA_STARTER_THREADS", "0")
        if not threads.isdecimal():
            raise StartError(f"GREPPA_STARTER_THREADS is {threads!r}, but must be a whole number.")
        return Ollama(home, os.environ.get("GREPPA_STARTER_MODEL", STARTER_MODEL), int(threads))
    if fault := addresses.model_server_fault(
        os.environ["GREPPA_LLM_BASE_URL"], os.environ.get("GREPPA_LLM_API_KEY")
    ):
        warn(fault)
    return None


def _interrupt_once() -> None:
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Respect nohup.
        numbers.append(signal.SIGHUP)

    def interrupt(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in numbers:
        signal.signal(number, interrupt)
