"""The models that search uses: one that embeds, and perhaps one that reranks.

An administrator's choice holds once it has passed its trial. Without one, the environment names the embedder.
"""

from dataclasses import dataclass, field

from django.conf import settings

from greppa.base.errors import Unavailable
from greppa.base.unchanged import while_unchanged
from greppa.providers.embeddings import Embedder, EmbeddingError, LocalEmbedder, RemoteEmbedder
from greppa.providers.encryption import decrypt
from greppa.providers.models import Provider, SearchModel
from greppa.providers.rerankers import LocalReranker, RemoteReranker, Reranker


@dataclass(frozen=True)
class SearchSpec:
    name: str
    # Empty for a model that runs in Greppa's own processes.
    base_url: str = ""
    # A provider's key. None stands for the environment's.
    encrypted_key: str | None = field(default=None, repr=False)

    def embedder(self) -> Embedder:
        if self.base_url:
            return RemoteEmbedder(self.base_url, self.name, self._key())
        return LocalEmbedder(self.name, shared=settings.GREPPA_HOME / "embedder")

    def reranker(self) -> Reranker:
        if self.base_url:
            return RemoteReranker(self.base_url, self.name, self._key())
        return LocalReranker(self.name, shared=settings.GREPPA_HOME / "embedder")

    def _key(self) -> str:
        try:
            return (
                settings.GREPPA_EMBED_API_KEY if self.encrypted_key is None else decrypt(self.encrypted_key)
            )
        except Unavailable as error:
            raise EmbeddingError(error.message) from error


def configured_embedding_model() -> SearchSpec:
    return SearchSpec(settings.GREPPA_EMBED_MODEL, settings.GREPPA_EMBED_BASE_URL)


def embedding_model() -> SearchSpec:
    """It can change at any moment, so whoever stores vectors asks once, and labels them with that name."""
    return search_models()[0]


def search_models() -> tuple[SearchSpec, SearchSpec | None]:
    """The embedding model, and the reranker if there is one."""
    in_use = _in_use()
    embedding = in_use.get(SearchModel.Task.EMBED) or configured_embedding_model()
    return embedding, in_use.get(SearchModel.Task.RERANK)


def search_spec(row: SearchModel) -> SearchSpec:
    if row.provider is None:
        return SearchSpec(row.name)
    return SearchSpec(row.name, row.provider.base_url, row.provider.encrypted_key)


@while_unchanged(Provider, SearchModel)
def _in_use() -> dict[str, SearchSpec]:
    """By task."""
    rows = SearchModel.objects.select_related("provider").filter(in_use=True)
    return {row.task: search_spec(row) for row in rows}
