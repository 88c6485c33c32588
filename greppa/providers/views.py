"""The administrators' pages for providers and models. A change holds from the next answer on."""

from collections.abc import Callable
from functools import wraps
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from greppa.base.errors import Forbidden, Unavailable
from greppa.providers import probes
from greppa.providers.catalog import available_models, environment_model
from greppa.providers.forms import ChoicesForm, LanguageModelForm, ProviderForm
from greppa.providers.models import LanguageModel, Provider


def for_administrators(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @login_required
    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        if not request.user.is_superuser:
            raise Forbidden("Only an administrator may manage models.")
        return view(request, **kwargs)

    return guarded


@for_administrators
def overview(request: HttpRequest) -> HttpResponse:
    form = ChoicesForm(request.POST or None)
    if form.is_valid():
        form.save()
        messages.success(request, "Saved. It holds from the next answer on.")
        return redirect("providers:overview")
    context = {
        "form": form,
        "default": next(iter(available_models()), None),
        "environment": environment_model(),
        "providers": Provider.objects.prefetch_related("language_models"),
    }
    return render(request, "providers/overview.html", context)


@for_administrators
def edit_provider(request: HttpRequest, provider_id: UUID | None = None) -> HttpResponse:
    provider = get_object_or_404(Provider, pk=provider_id) if provider_id else None
    form = ProviderForm(request.POST or None, instance=provider)
    if not form.is_valid():
        return render(request, "providers/provider.html", {"form": form, "provider": provider})
    saved = form.save()
    if provider is None:
        return redirect("providers:new-model", saved.pk)
    _report_connection(request, saved)
    return redirect("providers:overview")


@for_administrators
@require_POST
def test_provider(request: HttpRequest, provider_id: UUID) -> HttpResponse:
    _report_connection(request, get_object_or_404(Provider, pk=provider_id))
    return redirect("providers:overview")


def _report_connection(request: HttpRequest, provider: Provider) -> list[str]:
    try:
        names = probes.offered_names(provider)
    except Unavailable as failure:
        messages.error(request, f"{provider} did not list its models. {failure.message}")
        return []
    messages.success(request, f"Connected to {provider}, which offers {len(names)} model{pluralize(names)}.")
    return names


@for_administrators
@require_POST
def delete_provider(request: HttpRequest, provider_id: UUID) -> HttpResponse:
    get_object_or_404(Provider, pk=provider_id).delete()
    return redirect("providers:overview")


@for_administrators
def new_model(request: HttpRequest, provider_id: UUID) -> HttpResponse:
    provider = get_object_or_404(Provider, pk=provider_id)
    names = _report_connection(request, provider) if request.method == "GET" else []
    return _model_page(request, LanguageModel(provider=provider), names)


@for_administrators
def edit_model(request: HttpRequest, model_id: UUID) -> HttpResponse:
    return _model_page(request, get_object_or_404(LanguageModel, pk=model_id), [])


def _model_page(request: HttpRequest, model: LanguageModel, names: list[str]) -> HttpResponse:
    form = LanguageModelForm(request.POST or None, instance=model)
    if form.is_valid():
        messages.success(request, f"{form.save()} is saved.")
        return redirect("providers:overview")
    context = {"form": form, "model": model, "names": names, "is_new": model._state.adding}
    return render(request, "providers/model.html", context)


@for_administrators
@require_POST
def test_model(request: HttpRequest, model_id: UUID) -> HttpResponse:
    model = get_object_or_404(LanguageModel, pk=model_id)
    try:
        messages.success(request, f"{model} answered in {probes.seconds_to_answer(model):.1f} s.")
    except Unavailable as failure:
        messages.error(request, f"{model} did not answer. {failure.message}")
    return redirect("providers:overview")


@for_administrators
@require_POST
def delete_model(request: HttpRequest, model_id: UUID) -> HttpResponse:
    get_object_or_404(LanguageModel, pk=model_id).delete()
    return redirect("providers:overview")
