"""Installs one package from conda-forge. It is a process of its own, since solving leaves 70 MB behind.

Progress goes to standard error, and the cause of a failure to standard output.
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler

from greppa.local.progress import step

CHANNEL = "conda-forge"


async def install(title: str, spec: str, prefix: str, downloads: str) -> None:
    with step(f"Looking up {title} on {CHANNEL}"):
        records = await rattler.solve(
            [CHANNEL],
            [spec],
            gateway=rattler.Gateway(cache_dir=Path(downloads, "index")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
    megabytes = sum(record.size or 0 for record in records) / 1e6
    with step(f"Downloading {title} ({megabytes:.0f} MB)", own_progress=True):
        await rattler.install(records, prefix, cache_dir=Path(downloads, "packages"))


if __name__ == "__main__":
    status = 0
    try:
        asyncio.run(install(*sys.argv[1:]))
    except Exception as error:  # rattler's errors share no base class.
        print(*str(error).split(), flush=True)
        status = 1
    # Rattler's threads may still be calling into Python, and would abort an orderly exit.
    os._exit(status)
