"""Open sockets hear of every change to a credential.

These are signals because allauth, the admin and Django's own commands write the rows too.
"""

from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from greppa.accounts.models import ApiKey, Membership, User
from greppa.base.notices import ACCESS_CHANGED, notify

_CREDENTIALS = {"password", "is_active"}


@receiver([post_save, post_delete], sender=User)
def user_changed(instance: User, update_fields: frozenset[str] | None = None, **kwargs: Any) -> None:
    if not kwargs.get("created") and (update_fields is None or update_fields & _CREDENTIALS):
        notify(instance.pk, ACCESS_CHANGED)


@receiver([post_save, post_delete], sender=ApiKey)
@receiver([post_save, post_delete], sender=Membership)
def grant_changed(instance: ApiKey | Membership, **kwargs: Any) -> None:
    if not kwargs.get("created"):
        notify(instance.user_id, ACCESS_CHANGED)


# Django's user_logged_out comes while the session still works, so a socket would pass its check.
@receiver(post_delete, sender=Session)
def session_ended(instance: Session, **kwargs: Any) -> None:
    if user_id := instance.get_decoded().get(SESSION_KEY):
        notify(int(user_id), ACCESS_CHANGED)
