"""A one-line progress bar. It uses only a carriage return, so a notebook needs no widgets."""

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

_BAR = 24


@contextmanager
def progress_bar(wanted: bool | None) -> Iterator[Callable[[str, float, int], None]]:
    """Yield `draw(status, share, steps)`. By default it draws only in a terminal or a notebook."""
    notebook = "ipykernel" in sys.modules
    file = sys.stdout if notebook else sys.stderr  # A notebook paints stderr red.
    shown = notebook or file.isatty() if wanted is None else wanted
    started, width = time.monotonic(), 0

    def draw(status: str, share: float, steps: int) -> None:
        nonlocal width
        if shown:
            elapsed = timedelta(seconds=int(time.monotonic() - started))
            bar = ("█" * int(share * _BAR)).ljust(_BAR, "░")
            line = f"{status} {bar} {int(share * 100):3}%  {elapsed}  {steps:,} steps"
            line = line[: shutil.get_terminal_size().columns - 1].ljust(width)
            width = len(line)
            print(f"\r{line}", end="", file=file, flush=True)

    try:
        yield draw
    finally:
        if width:
            print(f"\r{'':{width + 2}}\r", end="", file=file, flush=True)  # Also erase a ^C.
