"""A provider's key is stored as `VERSION:TOKEN`, under a key derived from the installation's secret."""

import base64

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from greppa.base.errors import Unavailable

VERSION = "1"


def _fernet() -> Fernet:
    key = salted_hmac("greppa.providers.encryption", VERSION, algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))


def encrypt(api_key: str) -> str:
    return f"{VERSION}:{_fernet().encrypt(api_key.encode()).decode()}" if api_key else ""


def decrypt(stored: str) -> str:
    if not stored:
        return ""
    version, _, token = stored.partition(":")
    cause = "it was saved by a newer Greppa"
    if version == VERSION:
        try:
            return _fernet().decrypt(token).decode()
        except InvalidToken:
            cause = "the installation's secret key has changed"
    raise Unavailable(
        f"The provider's key cannot be read: {cause}. An administrator must enter it again.", code="no_model"
    )
