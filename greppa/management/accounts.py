"""How a command finds the account that it was given."""

from django.core.management import CommandError

from greppa.accounts.models import User


def active_account(name: str) -> User:
    user = User.objects.filter(username__iexact=User.normalize_username(name)).first()
    if user is None:
        raise CommandError(f"There is no account named {name}. `greppa adduser {name}` creates it.")
    if not user.is_active:
        raise CommandError(f"The account {user} is deactivated. Activate it in the admin first.")
    return user
