from importlib import import_module

from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "greppa.accounts"

    def ready(self) -> None:
        import_module("greppa.accounts.signals")
