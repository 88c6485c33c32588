"""What Checkpoint's operations return."""

from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from .keys import Key

T = TypeVar("T")


@dataclass(frozen=True)
class Generation:
    """One complete file, lent for the length of a `with` block. Only read it, and only inside the block.

    In one process a path never stands for two different contents.
    """

    path: Path
    version: int


@dataclass(frozen=True)
class Written(Generic[T]):
    version: int  # the newest published version; 0 if there is none
    value: T  # what the callback's last run returned
    published: bool  # False if the write changed nothing or was deferred


@dataclass(frozen=True)
class Stat:
    key: Key
    version: int
    size: int
    stored_bytes: int  # what a cold read downloads, apart from the manifest
    deltas: int


@dataclass(frozen=True)
class Collected:
    removed: int
    waiting: int  # unused parts that are too young: collect again after the grace period


@dataclass(frozen=True)
class Gauges:
    open: int
    bytes: int
    overage_open: int
    overage_bytes: int
    dirty: int
    # Totals since the Checkpoint was made.
    publishes: int
    conflicts: int
    uploaded_bytes: int
    downloaded_bytes: int
