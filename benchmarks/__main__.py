"""Run the parts named on the command line, or all of them, and print their tables."""

import os
import platform
import sys
from importlib.metadata import version

from benchmarks import (
    assignments,
    book,
    classroom,
    footprint,
    limits,
    local,
    solving,
    stepping,
    timings,
    training,
)
from benchmarks.harness import print_table, subject

BESIDE_PEERS = {"training": training, "stepping": stepping}
ALONE = {
    "book": book,
    "local": local,
    "solving": solving,
    "timings": timings,
    "footprint": footprint,
    "limits": limits,
    "classroom": classroom,
    "assignments": assignments,
}

parts = sys.argv[1:] or [*BESIDE_PEERS, *ALONE]
if unknown := set(parts) - {*BESIDE_PEERS, *ALONE}:
    sys.exit(f"unknown part {unknown.pop()}; choose from {', '.join([*BESIDE_PEERS, *ALONE])}")

libraries = ", ".join(
    f"{name} {version(name)}" for name in ("numpy", "numba", "fastapi", "uvicorn")
)
print(f"{os.cpu_count()} cores, Python {platform.python_version()}, {libraries}")
if compared := [module for name, module in BESIDE_PEERS.items() if name in parts]:
    own = {"learners": training.OWN_LEARNERS}
    with subject(False, **own) as alone, subject(True, **own) as lab:
        rows = (ratio.cells() for module in compared for ratio in module.ratios([alone, lab]))
        print_table(["Task", "Peer", "gridlab", "With tokens", "Target"], rows)
for name, module in ALONE.items():
    if name in parts:
        module.report()
