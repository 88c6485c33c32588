"""The process that parses one file: bytes on standard input, JSON Lines on standard output.

It enforces its own limits, so it also ends when the process that started it has been killed.
"""

import importlib
import json
import os
import resource
import sys
import threading
import time

from memory.extract.limits import MAX_NESTING
from memory.extract.passages import assemble
from memory.extract.process import OUT_OF_MEMORY
from memory.extract.results import Extracted, ExtractionError, damaged, too_deep

# Often enough that a parser cannot allocate much between two looks.
_WATCH_SECONDS = 0.05


def parse(data: bytes, reader: str) -> Extracted:
    # By name, so that a file pays for loading its own parser only.
    module = importlib.import_module(f"memory.extract.readers.{reader}")
    try:
        extracted = assemble(module.read(data))
    except (ExtractionError, MemoryError):
        raise
    except RecursionError:
        raise too_deep() from None
    except Exception as error:  # Parsers raise anything on bad input, and their messages may quote it.
        raise damaged(f"its content does not follow the format ({type(error).__name__})") from error
    if not extracted.passages:
        advice = " ".join(extracted.warnings) or "If it holds pictures of text, run OCR on it."
        raise ExtractionError(f"The file is empty: it has no text. {advice}")
    return extracted


def _watch(parent: int, memory_bytes: int) -> None:
    """macOS accepts a limit on memory without enforcing it, so there the peak is watched."""
    while os.getppid() == parent:
        if sys.platform == "darwin" and resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > memory_bytes:
            os._exit(OUT_OF_MEMORY)
        time.sleep(_WATCH_SECONDS)
    os._exit(1)


def _lower(limit: int, value: int) -> None:
    _, hard = resource.getrlimit(limit)
    resource.setrlimit(limit, (value if hard == resource.RLIM_INFINITY else min(value, hard), hard))


def main(reader: str, seconds: float, memory_bytes: int) -> None:
    threading.Thread(target=_watch, args=(os.getppid(), memory_bytes), daemon=True).start()
    _lower(resource.RLIMIT_CORE, 0)
    _lower(resource.RLIMIT_CPU, int(seconds) + 5)  # After the parent's deadline, which explains itself.
    if sys.platform != "darwin":
        _lower(resource.RLIMIT_DATA, memory_bytes)
    sys.setrecursionlimit(MAX_NESTING * 8)  # Readers take a few frames for each level.
    try:
        extracted = parse(sys.stdin.buffer.read(), reader)
    except ExtractionError as error:
        print(json.dumps({"error": str(error)}))
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
    else:
        print(json.dumps({"title": extracted.title, "warnings": extracted.warnings}))
        for passage in extracted.passages:
            print(json.dumps([passage.text, passage.locator]))


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), int(sys.argv[3]))
