"""The first administrator is made with a secret link, which works once."""

from django.urls import reverse
from django.utils.crypto import constant_time_compare

from greppa.accounts import tokens
from greppa.accounts.models import SetupLink, User
from greppa.base.errors import NotFound


def has_administrator() -> bool:
    return User.objects.filter(is_superuser=True).exists()


def setup_path() -> str | None:
    """The path of the link, or None once there is an administrator."""
    if has_administrator():
        close_setup()
        return None
    link, _ = SetupLink.objects.get_or_create(pk=1, defaults={"secret": tokens.new()})
    return reverse("setup", args=[link.secret])


def lock_setup(secret: str) -> None:
    """Refuses any but the printed link, and makes others who hold it wait until this transaction ends."""
    link = SetupLink.objects.select_for_update().first()
    if has_administrator():
        raise NotFound("This installation already has its administrator. Log in instead.")
    if link is None or not constant_time_compare(link.secret, secret):
        raise NotFound("This is not the setup link. Open the whole address that `greppa up` printed.")


def close_setup() -> None:
    SetupLink.objects.all().delete()
