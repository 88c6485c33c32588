"""What an administrator types about providers and models. A stored key never goes back to the browser."""

import re
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.db import transaction

from greppa.providers.catalog import available_models, configured_model
from greppa.providers.encryption import encrypt
from greppa.providers.habits import LABELS, Habits
from greppa.providers.models import LanguageModel, ModelChoice, Provider, Purpose
from greppa.providers.presets import Preset
from greppa.providers.signals import model_renamed


class ProviderForm(forms.ModelForm):
    api_key = forms.CharField(
        label="API key",
        required=False,
        max_length=4000,
        # This shows only what was just typed, so that an error in another field does not lose it.
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}, render_value=True),
        help_text="Stored encrypted and never shown again. Local servers usually need none.",
    )
    remove_key = forms.BooleanField(label="Remove the stored key", required=False)

    class Meta:
        model = Provider
        fields = ["name", "base_url"]
        help_texts = {"base_url": "Such as http://localhost:11434/v1 or https://api.openai.com/v1."}

    def __init__(self, data: Any, *, instance: Provider | None, preset: Preset | None = None) -> None:
        initial = {"name": preset.name, "base_url": preset.base_url} if preset else {}
        super().__init__(data, instance=instance, initial=initial)
        if preset and preset.needs_key:
            self.fields["api_key"].required = True
            self.fields["api_key"].help_text = "Stored encrypted and never shown again."
            self.fields["api_key"].widget.attrs["autofocus"] = True
        if self.instance.encrypted_key:
            self.fields["api_key"].help_text = "A key is stored. Leave this empty to keep it."
        else:
            del self.fields["remove_key"]

    def clean_base_url(self) -> str:
        address = self.cleaned_data["base_url"].rstrip("/").removesuffix("/chat/completions")
        try:
            parts = urlsplit(address)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid or re.search(r"[\s?#]", address):
            raise forms.ValidationError(
                "Give an address that starts with http:// or https://, without a query."
            )
        if "@" in parts.netloc:
            raise forms.ValidationError(
                "The address is shown on this page, so put secrets in the key instead."
            )
        return address

    def clean_api_key(self) -> str:
        key = self.cleaned_data["api_key"].removeprefix("Bearer ")
        if re.search(r"[^!-~]", key):
            raise forms.ValidationError(
                "The key has a space or a character that is not ASCII. Copy it again."
            )
        return key

    def clean(self) -> None:
        super().clean()
        given = self.cleaned_data
        if given.get("api_key") or given.get("remove_key"):
            self.instance.encrypted_key = encrypt(given.get("api_key", ""))
        elif self.instance.encrypted_key and given.get("base_url") not in (None, self.instance.base_url):
            # Otherwise anyone at this page could read the key by pointing it at a server of their own.
            self.add_error(
                "api_key", "A stored key is not sent to a new address. Enter it again, or remove it."
            )


class LanguageModelForm(forms.ModelForm):
    name = forms.CharField(
        label="Name in Greppa",
        required=False,
        max_length=200,
        help_text="Empty for the same as at the provider.",
    )

    make_default = forms.BooleanField(label="Make it the default", required=False)

    class Meta:
        model = LanguageModel
        fields = [
            "remote_name",
            "make_default",
            "name",
            "context",
            "temperature",
            "reasoning_effort",
            "longest_answer",
            "tools",
            "revise",
            "tokenizer",
        ]
        labels = {
            "remote_name": "Model",
            "context": "Context size",
            "tools": "Offer it tools",
            "revise": "Revise drafts that contradict memory",
        }
        help_texts = {
            "remote_name": "Exactly as the provider calls it.",
            "context": "In tokens. Empty takes the server's word. If both give one, the smaller holds.",
            "temperature": "From 0 to 2, for answers. Empty leaves it to the server.",
            "reasoning_effort": "For a model that thinks. Empty leaves it to the server.",
            "longest_answer": "In tokens, thinking included. Empty for no limit but the server's.",
            "tools": "For memory, documents, the web and outside tools. Needs a model with tool calls.",
            "revise": "Small models tend to make a draft worse.",
            "tokenizer": "Optional: a hub name or a folder with its tokenizer.json, for exact token counts.",
        }
        widgets = {"remote_name": forms.TextInput(attrs={"list": "remote-names", "autocomplete": "off"})}

    def __init__(self, data: Any, *, instance: LanguageModel) -> None:
        super().__init__(data, instance=instance)
        default = next(iter(available_models()), None)
        if instance._state.adding:
            self.initial["make_default"] = default is None or default.starter
        else:
            del self.fields["make_default"]

    def clean_name(self) -> str:
        name = self.cleaned_data["name"] or self.cleaned_data.get("remote_name", "")
        if (own := configured_model()) and own.name == name:
            raise forms.ValidationError("The environment's model has that name. Give this one another.")
        return name

    @transaction.atomic
    def save(self, commit: bool = True) -> LanguageModel:
        old, new = self.initial.get("name"), self.instance.name
        # Where nobody has chosen, the default goes by the order of names, which this may change.
        default = next((model.name for model in available_models()), new)
        chosen = new if self.cleaned_data.get("make_default") else default
        if not (own := configured_model()) or chosen != own.name:
            ModelChoice.objects.update_or_create(purpose=Purpose.DEFAULT, defaults={"name": chosen})
        if old and old != new:
            ModelChoice.objects.filter(name=old).update(name=new)
            model_renamed.send(LanguageModel, old=old, new=new)
        return super().save(commit)


class HabitsForm(forms.Form):
    """What was learned about a model. An administrator may take any of it back, or state it in advance."""

    refused_window = forms.IntegerField(
        label="Window found from a refusal",
        required=False,
        min_value=256,
        max_value=100_000_000,
        help_text="In tokens. Prompts are kept within this too. Empty it if the server has more room now.",
    )

    def __init__(self, data: Any, habits: Habits) -> None:
        self._habits = habits
        super().__init__(data, initial={"refused_window": habits.refused_window})
        for name in sorted(LABELS, key=lambda name: name not in habits):
            self.fields[name] = forms.BooleanField(
                label=LABELS[name],
                required=False,
                initial=name in habits,
                help_text=habits.evidence.get(name, ""),
            )

    def save(self) -> None:
        given, evidence = self.cleaned_data, self._habits.evidence
        changes = {
            name: evidence.get(name, "Set by an administrator.") if given[name] else None for name in LABELS
        }
        self._habits.learn(refused_window=given["refused_window"], **changes)


class ChoicesForm(forms.Form):
    default = forms.ChoiceField(label="Default model", help_text="For conversations that don't pick another.")
    background = forms.ChoiceField(
        label="Background model", required=False, help_text="For titles, summaries, facts and claim checks."
    )

    def __init__(self, data: Any) -> None:
        names = [(model.name, model.name) for model in available_models()]
        super().__init__(data, initial=dict(ModelChoice.objects.values_list("purpose", "name")))
        for field, choices in zip(
            self.fields.values(), (names, [("", "The default model"), *names]), strict=True
        ):
            assert isinstance(field, forms.ChoiceField)
            field.choices = choices

    @transaction.atomic
    def save(self) -> None:
        for purpose in Purpose:
            ModelChoice.objects.update_or_create(
                purpose=purpose, defaults={"name": self.cleaned_data[purpose]}
            )
