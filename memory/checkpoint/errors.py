"""What Checkpoint raises. Every message starts with the key that it is about."""


class CheckpointError(Exception):
    def __init__(self, key: object, cause: str) -> None:
        super().__init__(str(key), cause)
        self.key = str(key)
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.key}: {self.cause}"


class InvalidKey(CheckpointError, ValueError):
    """The text is not a safe relative path."""


class Missing(CheckpointError):
    """Nothing was ever published under the key."""


class Deleted(CheckpointError):
    """The key was deleted, and can never be used again."""


class Conflict(CheckpointError):
    """Other writers won every attempt. Nothing was published, and trying again is safe."""


class Unavailable(CheckpointError):
    """The store or the local disk failed. A write that ends so may or may not have been published."""


class Corrupt(CheckpointError):
    """What is stored is damaged, incomplete, or older than the version asked for."""


class NewerFormat(CheckpointError):
    """A later release wrote the key."""


class ReplayFailed(CheckpointError):
    """A deferred write raised when it was replayed on another writer's result, and was dropped."""
