"""The object store, the cache of scopes and the embedding model."""

from greppa.settings.environment import GREPPA_HOME

STORAGES = {
    "default": {
        "BACKEND": "django.core.files.storage.FileSystemStorage",
        "OPTIONS": {"location": GREPPA_HOME / "objects"},
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
