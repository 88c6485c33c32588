"""The database as plain SQL: dumped from one snapshot, and loaded whole or not at all."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import IO

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from greppa.local import packages
from greppa.local.errors import StartError

# The one line of a dump that servers before Postgres 17 refuse. It only restates the default.
NEWER_SETTING = b"SET transaction_timeout = 0;\n"


def dump(url: str, target: IO[bytes]) -> None:
    with tempfile.NamedTemporaryFile() as script:
        _run("pg_dump", url, "--no-owner", "--no-privileges", f"--file={script.name}")
        for line in script:
            if line == NEWER_SETTING:
                break
            target.write(line)
        shutil.copyfileobj(script, target)


def load(url: str, script: Path) -> None:
    _run("psql", url, "--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", f"--file={script}")


def is_empty(url: str) -> bool:
    with psycopg.connect(url) as connection:
        return not connection.execute(
            "SELECT 1 FROM pg_tables WHERE schemaname = current_schema()"
        ).fetchone()


def _run(program: str, url: str, *options: str) -> None:
    parts = {name: str(value) for name, value in conninfo_to_dict(url).items()}
    # In the environment, because every user can read a command line.
    secret = {"PGPASSWORD": parts.pop("password")} if "password" in parts else {}
    result = subprocess.run(
        [packages.install(packages.POSTGRES) / program, "--no-password", *options, make_conninfo(**parts)],
        env={**os.environ, **secret},
        capture_output=True,
        text=True,
    )
    if result.returncode:
        raise StartError(f"{program} failed: {result.stderr.strip()}")
