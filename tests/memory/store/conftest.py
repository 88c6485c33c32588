import pytest

from greppa.providers.embeddings import LocalEmbedder
from tests.memory.store.scope import ScopeFile


@pytest.fixture
def scope(tmp_path):
    return ScopeFile(tmp_path / "scope.sqlite")


@pytest.fixture
def real(tmp_path):
    """With the default embedding model."""
    return ScopeFile(tmp_path / "real.sqlite", LocalEmbedder())
