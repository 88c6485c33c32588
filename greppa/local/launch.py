"""Become a program, after ending what is left of its last run: no program ever runs twice in one home.

The supervisor starts each program as `python -m greppa.local.launch NAME`, in the home's run folder.
"""

import dataclasses
import json
import os
import pwd
import sys
from pathlib import Path

from greppa.local import pidfiles
from greppa.local.program import STOP_SECONDS, Program


def describe(program: Program, run_folder: Path) -> None:
    """Leave what `launch` needs."""
    (run_folder / f"{program.name}.json").write_text(json.dumps(dataclasses.asdict(program), default=str))


def launch(name: str) -> None:
    program = Program(**json.loads(Path(f"{name}.json").read_text()))
    pidfile = Path(f"{name}.pid")
    pidfiles.end(pidfile, patience=STOP_SECONDS)
    pidfiles.claim(pidfile, program.stop_signal)
    os.chdir(program.folder)
    if program.user:
        account = pwd.getpwnam(program.user)
        os.setgroups([])
        os.setgid(account.pw_gid)
        os.setuid(account.pw_uid)
    os.execve(program.command[0], program.command, {**os.environ, **program.environment})


if __name__ == "__main__":
    launch(sys.argv[1])
