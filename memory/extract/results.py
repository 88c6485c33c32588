"""What reading a file gives: passages, or an error written for the person who sent the file."""

from dataclasses import dataclass, field

from memory.extract.limits import MAX_NESTING

Locator = dict[str, str | int]


class ExtractionError(Exception):
    """The file cannot be read, and trying again will not help. The message says why and what to do."""


@dataclass(frozen=True, slots=True)
class Passage:
    text: str
    locator: Locator = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Extracted:
    title: str
    passages: list[Passage]
    # What was left out of a file that was otherwise read, such as its scanned pages.
    warnings: list[str] = field(default_factory=list)


def damaged(cause: str) -> ExtractionError:
    return ExtractionError(f"The file is damaged: {cause}. Save or download it again.")


def too_deep() -> ExtractionError:
    return ExtractionError(f"The file is nested more than {MAX_NESTING} levels deep. Save it as plain text.")
