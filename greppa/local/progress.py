"""What a start is doing: a line for each step, and on a terminal a spinner while it lasts."""

import contextlib
from collections.abc import Iterator

from rich.console import Console

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextlib.contextmanager
def step(title: str, *, own_progress: bool = False) -> Iterator[None]:
    """Announce a step. `own_progress` is for one that draws bars of its own."""
    console.print(f"{title} ...")
    with contextlib.nullcontext() if own_progress else console.status(""):
        yield


def warn(text: str) -> None:
    console.print(f"Warning: {text}", style="yellow")
