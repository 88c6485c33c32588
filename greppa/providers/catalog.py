"""The models that this installation offers."""

from django.conf import settings

from greppa.base.errors import BadRequest, Unavailable
from greppa.providers.spec import ModelSpec


def available_models() -> list[ModelSpec]:
    """The default comes first."""
    if not settings.GREPPA_LLM_BASE_URL:
        return []
    return [
        ModelSpec(
            name=settings.GREPPA_LLM_MODEL,
            remote_name=settings.GREPPA_LLM_MODEL,
            base_url=settings.GREPPA_LLM_BASE_URL,
            api_key=settings.GREPPA_LLM_API_KEY,
            context=settings.GREPPA_LLM_CONTEXT,
            tools=settings.GREPPA_LLM_TOOLS,
            revise=settings.GREPPA_LLM_REVISE,
            tokenizer=settings.GREPPA_LLM_TOKENIZER,
            starter=settings.GREPPA_LLM_STARTER,
        )
    ]


def find_model(name: str = "") -> ModelSpec:
    """The model of that name, or the default."""
    models = available_models()
    if not models:
        raise Unavailable("No model is configured. An administrator must add one.", code="no_model")
    for model in models:
        if name in ("", model.name):
            return model
    raise BadRequest(f"There is no model {name!r}. Choose from: {', '.join(m.name for m in models)}.")


def background_model() -> ModelSpec:
    """The model for titles, summaries, facts and claim checks."""
    return find_model()
