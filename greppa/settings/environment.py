"""Where this installation lives, and the services that it uses."""

import os
from pathlib import Path

import environ
import platformdirs
from django.core.management.utils import get_random_secret_key

env = environ.Env()
if Path(".env").is_file():
    env.read_env(".env")

GREPPA_HOME = Path(env.str("GREPPA_HOME", platformdirs.user_data_dir("greppa"))).expanduser().resolve()
GREPPA_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
if (GREPPA_HOME / "services.env").is_file():
    env.read_env(GREPPA_HOME / "services.env")

_secret = GREPPA_HOME / "secret-key"
if not _secret.exists():
    with open(os.open(_secret, os.O_WRONLY | os.O_CREAT, 0o600), "w") as _file:
        _file.write(get_random_secret_key())
SECRET_KEY = _secret.read_text()

DATABASES = {"default": env.db("DATABASE_URL", "postgres:///greppa")}
# A process has far more threads than connections: each thread borrows one only while it queries.
DATABASES["default"].setdefault("OPTIONS", {})["pool"] = {
    "min_size": 1,
    "max_size": 10,
    "timeout": 10,
    "reconnect_timeout": 2,
}
DATABASES["default"]["CONN_HEALTH_CHECKS"] = True

REDIS_URL = env.str("REDIS_URL", "redis://localhost")
CELERY_BROKER_URL = REDIS_URL.replace("unix://", "redis+socket://")
