"""Word lists as patterns, and text as the patterns expect it."""


def any_of(listed: str) -> str:
    """A pattern for one whole entry of a list. Spaces part the entries, and `_` is a space within one."""
    return rf"\b(?:{'|'.join(listed.split()).replace('_', ' ')})\b"


def plain(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").split()).rstrip(".!。")
