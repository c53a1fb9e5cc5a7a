"""Counting the steps that students have used, in a way that survives a killed server.

Writing to SQLite at every step would be far too slow. So each count is a number in a small
memory-mapped file, which the operating system keeps even if the process dies. The counts are also
copied to the database twice a second, for backups and power cuts.
"""

import mmap
from pathlib import Path

_BYTES_EACH = 8


class StepCounters:
    def __init__(self, file: Path, slots: int) -> None:
        self._file = file
        file.parent.mkdir(exist_ok=True)
        with file.open("a+b") as opened:
            opened.write(bytes(max(0, slots * _BYTES_EACH - file.stat().st_size)))
            opened.flush()
            self._mapped = mmap.mmap(opened.fileno(), 0)
        self.used = memoryview(self._mapped).cast("q")  # The steps used, by each student's slot.

    def delete(self) -> None:
        """Remove the file. The counts can still be read, by requests that have already begun."""
        mapped_counts, self.used = self.used, memoryview(bytearray(self.used)).cast("q")
        mapped_counts.release()
        self._mapped.close()
        self._file.unlink(missing_ok=True)
