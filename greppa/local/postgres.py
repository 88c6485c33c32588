"""An installation's own Postgres: on loopback, behind a generated password, and never run as root."""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import psycopg
from psycopg import sql

from greppa.local import packages
from greppa.local.errors import StartError
from greppa.local.ports import LOOPBACK, free_port
from greppa.local.program import Program

ROLE = "greppa"
DATABASE = "greppa"
# Postgres refuses to run as root. Every Unix has this account.
STAND_IN_FOR_ROOT = "nobody"
SETTINGS = {
    "listen_addresses": LOOPBACK,
    # No socket file: its path would be limited to about 100 bytes, and a home's is not.
    "unix_socket_directories": "",
    # Room for every generation thread, beside the web process's pool.
    "max_connections": "300",
    # Failed statements, and the rows quoted in their errors, hold users' text.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    # Queries here are short; compiling them costs more than it saves.
    "jit": "off",
}


@dataclass(frozen=True)
class Postgres:
    folder: Path
    port: int = field(default_factory=free_port)
    settings: Mapping[str, str] = field(default_factory=dict)

    def url(self, database: str = DATABASE) -> str:
        password = (self.folder / "password").read_text()
        return f"postgres://{ROLE}:{password}@{LOOPBACK}:{self.port}/{database}"

    def prepare(self) -> Program:
        """Install Postgres and create the cluster, unless that is done, and say how to run it."""
        programs = packages.install(packages.POSTGRES)
        data = self.folder / "data"
        if not data.exists():
            self._create_cluster(programs, data)
        options = [f"--{name}={value}" for name, value in {**SETTINGS, **self.settings}.items()]
        return Program(
            name="postgres",
            command=[
                str(programs / "postgres"),
                "-D",
                _path_from_inside(data),
                f"--port={self.port}",
                *options,
            ],
            folder=data,
            # On macOS, Postgres refuses to start without a valid locale.
            environment={"LC_ALL": "C"},
            user=_user(),
            stop_signal=signal.SIGINT,  # SIGTERM would wait for every client to leave.
        )

    def is_ready(self) -> bool:
        try:
            psycopg.connect(self.url("postgres"), connect_timeout=5).close()
        except psycopg.OperationalError:
            return False
        return True

    def open(self) -> dict[str, str]:
        """Create the database if need be, and return the setting that leads to it."""
        self.ensure_database()
        return {"DATABASE_URL": self.url()}

    def ensure_database(self, name: str = DATABASE, *, template: str = "template1") -> None:
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            if not connection.execute("SELECT 1 FROM pg_database WHERE datname = %s", [name]).fetchone():
                create = sql.SQL("CREATE DATABASE {} TEMPLATE {}")
                connection.execute(create.format(sql.Identifier(name), sql.Identifier(template)))

    def _create_cluster(self, programs: Path, data: Path) -> None:
        """Build it under another name, so that an interrupted start leaves no half-made cluster."""
        unfinished, password = self.folder / "unfinished", self.folder / "password"
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(mode=0o700)
        password.write_text(secrets.token_hex(24))
        user = _user()
        if user:
            for path in (self.folder, unfinished, password):
                shutil.chown(path, user)
        command = [
            str(programs / "initdb"),
            f"--pgdata={_path_from_inside(unfinished)}",
            f"--username={ROLE}",
            "--pwfile=../password",
            "--auth=scram-sha-256",
            "--set=scram_iterations=1",  # A random password gains nothing from stretching.
            "--encoding=UTF8",
            "--locale=C",
            "--locale-provider=builtin",  # Unicode's cases, whichever locales the machine has.
            "--builtin-locale=C.UTF-8",
            *(["--no-sync"] if self.settings.get("fsync") == "off" else []),
        ]
        try:
            subprocess.run(
                command,
                cwd=unfinished,
                user=user,
                group=pwd.getpwnam(user).pw_gid if user else None,
                extra_groups=[] if user else None,
                check=True,
                capture_output=True,
                text=True,
            )
        except PermissionError as error:
            raise StartError(
                f"Postgres cannot be run from {programs}. Set GREPPA_DOWNLOADS to a folder that every user "
                "may read and run programs from."
            ) from error
        except subprocess.CalledProcessError as error:
            raise StartError(
                f"Could not create a database in {self.folder}: {error.stderr.strip()}"
            ) from error
        unfinished.rename(data)


def _user() -> str | None:
    return STAND_IN_FOR_ROOT if os.geteuid() == 0 else None


def _path_from_inside(folder: Path) -> str:
    """How Postgres, started in `folder`, should name it.

    Postgres makes a relative path absolute, and root's folders are closed to its stand-in. Linux's link to
    the working folder leads there without passing through them, so none has to be opened up.
    """
    link = Path("/proc/self/cwd")
    return str(link if _user() and link.exists() else folder)
