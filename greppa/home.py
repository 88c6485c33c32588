"""An installation's home folder, and the order in which settings are found.

The environment wins over `.env`, which wins over what a running `greppa up` left in the home.
"""

import json
import os
import secrets
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs
from dotenv import dotenv_values

SETTING_PREFIXES = ("GREPPA_", "AWS_", "DATABASE_URL", "REDIS_URL")


def load_settings_file(path: Path) -> None:
    """Add the file's values, if it exists, to the environment. An empty setting counts as unset."""
    for name, value in list(os.environ.items()):
        if name.startswith(SETTING_PREFIXES) and not value:
            del os.environ[name]
    for name, text in dotenv_values(path, interpolate=False, encoding="utf-8-sig").items():
        if text:
            os.environ.setdefault(name, text)


def load_dotenv() -> None:
    load_settings_file(Path(os.environ.get("GREPPA_ENV_FILE") or ".env"))


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def chosen(cls) -> Self:
        path = os.environ.get("GREPPA_HOME") or platformdirs.user_data_dir("greppa")
        return cls(Path(path).expanduser().resolve())

    @property
    def run(self) -> Path:
        return self.path / "run"

    @property
    def logs(self) -> Path:
        return self.path / "logs"

    @property
    def postgres(self) -> Path:
        return self.path / "postgres"

    @property
    def services_file(self) -> Path:
        return self.path / "services.env"

    @property
    def secret_key_file(self) -> Path:
        return self.path / "secret-key"

    def log(self, program: str) -> Path:
        return self.logs / f"{program}.log"

    def create(self) -> None:
        for folder in (self.path, self.run, self.logs):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def secret_key(self) -> str:
        """Generated on first use. Of processes that start together, all get the same one."""
        if not self.secret_key_file.exists():
            self.create()
            with tempfile.NamedTemporaryFile("w", dir=self.path) as candidate, suppress(FileExistsError):
                candidate.write(secrets.token_urlsafe(48))
                candidate.flush()
                os.fsync(candidate.fileno())
                os.link(candidate.name, self.secret_key_file)
        return self.secret_key_file.read_text().strip()

    def replace_secret_key(self, key: str) -> None:
        self._replace(self.secret_key_file, key)

    def publish_settings(self, environment: Mapping[str, str]) -> None:
        """Let other commands find the running installation, given only its home."""
        names = [name for name in environment if name.startswith(SETTING_PREFIXES)]
        lines = (f"{name}={json.dumps(environment[name], ensure_ascii=False)}\n" for name in names)
        self._replace(self.services_file, "".join(lines))

    def _replace(self, path: Path, text: str) -> None:
        """Atomically, with a file that only its owner can read."""
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=self.path, delete=False) as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        os.replace(file.name, path)
