"""Checkpoint: files of any kind in object storage, lent as local paths. See docs/checkpoint.md."""

from .backend import Backend, ConditionFailed, Fetched, Listed, ObjectNotFound, StoreError
from .disk import DiskBackend
from .errors import (
    CheckpointError,
    Conflict,
    Corrupt,
    Deleted,
    InvalidKey,
    Missing,
    NewerFormat,
    ReplayFailed,
    Unavailable,
)
from .keys import Key
from .lender import Checkpoint
from .probe import UnsafeStore, probe
from .results import Collected, Gauges, Generation, Stat, Written
from .s3 import S3Backend

__all__ = [
    "Backend",
    "Checkpoint",
    "CheckpointError",
    "Collected",
    "ConditionFailed",
    "Conflict",
    "Corrupt",
    "Deleted",
    "DiskBackend",
    "Fetched",
    "Gauges",
    "Generation",
    "InvalidKey",
    "Key",
    "Listed",
    "Missing",
    "NewerFormat",
    "ObjectNotFound",
    "ReplayFailed",
    "S3Backend",
    "Stat",
    "StoreError",
    "Unavailable",
    "UnsafeStore",
    "Written",
    "probe",
]
