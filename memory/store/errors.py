"""Every message names its cause and holds none of a scope's content, so it is safe to show and to log."""


class StoreError(Exception):
    """The base of everything that the store raises on purpose."""


class InvalidChange(StoreError):
    """A change that can never apply, however often it is tried."""


class InvalidFile(StoreError):
    """A file that is damaged, or is not a scope."""


class NewerFormat(InvalidFile):
    """A scope written by a later release."""
