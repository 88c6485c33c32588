"""Where this installation lives, and the services that it uses."""

from greppa.home import Home, load_dotenv, load_settings_file
from greppa.settings.reading import Environment

# GREPPA_ENV_FILE names another file than ./.env.
load_dotenv()
_home = Home.chosen()
load_settings_file(_home.services_file)
env = Environment()

GREPPA_HOME = _home.path
# Signs sessions and encrypts stored provider keys. Processes that share no home must be given the same one.
SECRET_KEY = env.str("GREPPA_SECRET_KEY", "") or _home.secret_key()

# The defaults serve only commands that connect to nothing: greppa.cli refuses the others.
DATABASES = {"default": env.db("DATABASE_URL", "postgres:///greppa")}
REDIS_URL = env.str("REDIS_URL", "redis://localhost")
CELERY_BROKER_URL = REDIS_URL.replace("unix://", "redis+socket://")
if REDIS_URL.startswith("rediss://"):
    # Celery would otherwise accept any certificate.
    CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": "required"}

# A process has far more threads than connections: each thread borrows one only while it queries.
DATABASES["default"].setdefault("OPTIONS", {})["pool"] = {
    "min_size": 1,
    "max_size": 10,
    "timeout": 10,
    "reconnect_timeout": 2,
}
DATABASES["default"]["CONN_HEALTH_CHECKS"] = True
