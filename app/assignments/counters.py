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
        self._files = file, file.with_name(f"{file.name}-gains")
        self._mapped = steps, gains = [_mapped(each, slots) for each in self._files]
        self.used = memoryview(steps).cast("q")  # The steps used, by each student's slot.
        self.gains = memoryview(gains).cast("d")  # The regret avoided, in a `regret` assignment.

    def delete(self) -> None:
        """Remove the files. The counts can still be read, by requests that have already begun."""
        used, gains = self.used, self.gains
        self.used = memoryview(bytearray(used)).cast("q")
        self.gains = memoryview(bytearray(gains)).cast("d")
        used.release()
        gains.release()
        for mapped, file in zip(self._mapped, self._files, strict=True):
            mapped.close()
            file.unlink(missing_ok=True)


def _mapped(file: Path, slots: int) -> mmap.mmap:
    file.parent.mkdir(exist_ok=True)
    with file.open("a+b") as opened:
        opened.write(bytes(max(0, slots * _BYTES_EACH - file.stat().st_size)))
        opened.flush()
        return mmap.mmap(opened.fileno(), 0)
