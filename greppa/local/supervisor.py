"""A group of programs under supervisord: one that dies is restarted, and none is left after a stop."""

import shlex
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Self

from greppa.home import Home
from greppa.local import launch, pidfiles
from greppa.local.errors import StartError
from greppa.local.program import STOP_SECONDS, Program

# Recovery after a power cut, or the first import of every library, on a slow disk.
READY_SECONDS = 180
# A program that dies this often before it is ready is not going to start.
MOST_DEATHS_AT_START = 3
LAUNCH = [sys.executable, "-P", "-m", "greppa.local.launch"]

# Paths are relative to the run folder, so that a home's name needs no escaping.
SUPERVISORD = """\
[supervisord]
nodaemon = true
silent = true
logfile = ../logs/{name}.log
logfile_maxbytes = 1MB
logfile_backups = 1
pidfile = {name}.supervisord
childlogdir = ../logs
umask = 077

[group:{name}]
programs = {programs}
"""
PROGRAM = """
[program:{name}]
command = {command} {name}
autorestart = true
startretries = 1000000
stopsignal = {stop_signal}
stopwaitsecs = {stop_seconds}
killasgroup = true
redirect_stderr = true
stdout_logfile = ../logs/{name}.log
stdout_logfile_maxbytes = 10MB
stdout_logfile_backups = 2
"""


def end_leftovers(home: Home) -> None:
    """Stop whatever a killed `greppa up` left running: supervisors first, or they would restart the rest."""
    for pattern in ("supervisor-*.pid", "*.pid"):
        for pidfile in sorted(home.run.glob(pattern)):
            pidfiles.end(pidfile, patience=2 * STOP_SECONDS)


class Supervisor:
    def __init__(self, home: Home, group: str, programs: list[Program]) -> None:
        self._home = home
        self._name = f"supervisor-{group}"
        self._programs = programs
        self._pids: dict[str, int] = {}

    def __enter__(self) -> Self:
        self._configure()
        self._start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.terminate()
        self._process.wait()
        for program in self._programs:
            pidfiles.end(self._pidfile(program.name), patience=STOP_SECONDS)

    def restarted(self) -> list[str]:
        """The programs that were restarted since the last call. Restarts supervisord itself if need be."""
        if self._process.poll() is not None:
            self._start()
        before = self._pids.copy()
        for program in self._programs:
            if pid := pidfiles.recorded(self._pidfile(program.name)):
                self._pids[program.name] = pid
        return [name for name, pid in before.items() if self._pids[name] != pid]

    def wait_until(self, is_ready: Callable[[], bool], what: str) -> None:
        deadline = time.monotonic() + READY_SECONDS
        deaths: Counter[str] = Counter()
        while not is_ready():
            deaths.update(self.restarted())
            for name, count in deaths.items():
                if count >= MOST_DEATHS_AT_START:
                    log = self._home.log(name)
                    last = log.read_text(errors="replace").strip().rpartition("\n")[2]
                    raise StartError(f"{name} keeps stopping: {last} (more in {log}).")
            if time.monotonic() > deadline:
                raise StartError(f"{what} was not ready after {READY_SECONDS} s. See {self._home.logs}.")
            time.sleep(0.1)

    def _pidfile(self, name: str) -> Path:
        return self._home.run / f"{name}.pid"

    def _configure(self) -> None:
        text = SUPERVISORD.format(name=self._name, programs=",".join(each.name for each in self._programs))
        for program in self._programs:
            launch.describe(program, self._home.run)
            self._pidfile(program.name).unlink(missing_ok=True)
            text += PROGRAM.format(
                name=program.name,
                command=shlex.join(LAUNCH).replace("%", "%%"),
                stop_signal=program.stop_signal.name,
                stop_seconds=STOP_SECONDS,
            )
        configuration = f"{self._name}.conf"
        (self._home.run / configuration).write_text(text)
        command = [sys.executable, "-P", "-m", "supervisor.supervisord", "-c", configuration]
        launch.describe(Program(self._name, command, self._home.run), self._home.run)

    def _start(self) -> None:
        with self._home.log(self._name).open("ab") as log:
            # In its own session, so that Ctrl-C reaches only `greppa up`, which stops the groups in order.
            self._process = subprocess.Popen(
                [*LAUNCH, self._name],
                cwd=self._home.run,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
