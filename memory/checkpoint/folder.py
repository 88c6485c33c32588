"""One process's own folder inside a cache folder that others may share.

Its owner holds a lock on it, which the system drops when the process dies: an unlocked folder is litter.
"""

import fcntl
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PREFIX = "checkpoint-"


class Folder:
    def __init__(self, parent: Path) -> None:
        self._parent = parent.absolute()
        self._mutex = threading.Lock()
        self._rooms = 0
        self._claim()
        self.remove_abandoned()

    def new_room(self) -> Path:
        """An empty folder under a name that is never used again."""
        with self._mutex:
            if not self._path.is_dir():  # somebody emptied the cache folder
                abandoned = self._lock
                self._claim()
                os.close(abandoned)
            self._rooms += 1
            room = self._path / str(self._rooms)
        room.mkdir()
        return room

    def remove_abandoned(self) -> None:
        with suppress(FileNotFoundError), _opened(self._parent) as parent:
            fcntl.flock(parent, fcntl.LOCK_EX)
            for path in self._parent.glob(f"{PREFIX}*"):
                with suppress(OSError), _opened(path) as descriptor:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(path)

    def close(self) -> None:
        shutil.rmtree(self._path, ignore_errors=True)
        os.close(self._lock)

    def _claim(self) -> None:
        self._parent.mkdir(parents=True, exist_ok=True)
        # The parent's lock keeps others from taking our folder for litter before we have locked it.
        with _opened(self._parent) as parent:
            fcntl.flock(parent, fcntl.LOCK_SH)
            self._path = Path(tempfile.mkdtemp(prefix=PREFIX, dir=self._parent))
            self._lock = os.open(self._path, os.O_RDONLY)
            fcntl.flock(self._lock, fcntl.LOCK_EX)


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
