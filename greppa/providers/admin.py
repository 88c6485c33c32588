"""Providers and models are listed in the admin, and changed on the page that can test them."""

from django.contrib import admin
from django.urls import reverse

from greppa.base.admin import ReadOnlyAdmin
from greppa.providers.models import LanguageModel, ModelChoice, Provider


@admin.register(Provider)
class ProviderAdmin(ReadOnlyAdmin):
    list_display = ["name", "base_url"]

    def view_on_site(self, provider: Provider) -> str:
        return reverse("providers:provider", args=[provider.pk])


@admin.register(LanguageModel)
class LanguageModelAdmin(ReadOnlyAdmin):
    list_display = ["name", "provider", "remote_name", "context", "tools", "revise"]

    def view_on_site(self, model: LanguageModel) -> str:
        return reverse("providers:model", args=[model.pk])


@admin.register(ModelChoice)
class ModelChoiceAdmin(ReadOnlyAdmin):
    list_display = ["purpose", "name"]
