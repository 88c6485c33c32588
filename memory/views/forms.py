"""Forms only carry what was typed. The services judge it, and a refusal comes back beside the text."""

from collections.abc import Callable
from typing import Any

from django import forms

from greppa.base.errors import Refusal


class TextField(forms.CharField):
    widget = forms.Textarea

    def to_python(self, value: Any) -> str:
        # Browsers send every line break as CRLF.
        return (super().to_python(value) or "").replace("\r\n", "\n")


class NoteForm(forms.Form):
    title = forms.CharField(required=False)
    text = TextField(label="Note", strip=False)


def saved(form: forms.Form, save: Callable[..., object]) -> bool:
    """Calls `save` with the form's fields, if it was sent and is valid."""
    if not form.is_valid():
        return False
    try:
        save(**form.cleaned_data)
    except Refusal as refusal:
        form.add_error(None, refusal.message)
    return not form.errors
