"""Some disk space that is held back, because SQLite needs room even to delete."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

RESERVE_BYTES = 12 * 2**20


class Reserve:
    def __init__(self, folder: Path) -> None:
        self._file = folder / "reserved-space"

    def keep(self) -> None:
        """Take the space, if the disk can spare it."""
        with suppress(OSError):
            if self._file.exists() and self._file.stat().st_size == RESERVE_BYTES:
                return
            if shutil.disk_usage(self._file.parent).free > 2 * RESERVE_BYTES:
                # Zeros would take no space on a file system that compresses.
                self._file.write_bytes(os.urandom(2**20) * (RESERVE_BYTES // 2**20))

    def release(self) -> None:
        self._file.unlink(missing_ok=True)
