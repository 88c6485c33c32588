"""The parent's side of parsing. No file can hang, crash or exhaust the process that calls `extract`."""

import json
import os
import signal
import subprocess
import sys
from pathlib import PurePosixPath

from memory.extract.formats import reader_name
from memory.extract.limits import MAX_FILE_BYTES, MAX_MEMORY_BYTES, MAX_SECONDS, MB
from memory.extract.passages import label
from memory.extract.results import Extracted, ExtractionError, Passage, damaged

OUT_OF_MEMORY = 70  # The child's exit status.


def extract(
    data: bytes, filename: str, *, seconds: float = MAX_SECONDS, memory_bytes: int = MAX_MEMORY_BYTES
) -> Extracted:
    """At least one passage, or ExtractionError. Any other exception is the machine's fault, not the file's.

    Safe to call from threads: each call starts a fresh interpreter, and runs no Python after the fork.
    """
    reader = reader_name(filename)
    if not data:
        raise ExtractionError("The file is empty. Check that it was saved or downloaded completely.")
    if len(data) > MAX_FILE_BYTES:
        raise ExtractionError(f"The file is too large: the limit is {MAX_FILE_BYTES // MB} MB. Split it.")
    command = [sys.executable, "-P", "-m", "memory.extract.child", reader, str(seconds), str(memory_bytes)]
    # The parsers get the caller's modules but none of its secrets. NumPy would start a thread per core.
    environment = {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    environment |= {
        name: os.environ[name] for name in ("LD_LIBRARY_PATH", "PYTHONHOME") if name in os.environ
    }
    try:
        child = subprocess.run(command, input=data, capture_output=True, timeout=seconds, env=environment)
    except subprocess.TimeoutExpired:
        raise ExtractionError(f"Reading the file took more than {seconds:g} seconds. Split it.") from None
    _check_exit(child, memory_bytes)
    head, *lines = child.stdout.splitlines()
    summary = json.loads(head)
    if "error" in summary:
        raise ExtractionError(summary["error"])
    passages = [Passage(*json.loads(line)) for line in lines]
    return Extracted(summary["title"] or label(PurePosixPath(filename).stem), passages, summary["warnings"])


def _check_exit(child: subprocess.CompletedProcess[bytes], memory_bytes: int) -> None:
    if child.returncode == OUT_OF_MEMORY:
        raise ExtractionError(
            f"Reading the file needs more than {memory_bytes // MB} MB of memory. Split it."
        )
    if -child.returncode in (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL, signal.SIGTRAP):
        raise damaged("it crashed the parser")
    if child.returncode:
        # Stopped from outside, or unable to start. The child catches what quotes the file, so this does not.
        raise RuntimeError(f"The parser exited with {child.returncode}: {child.stderr[-500:]!r}")
