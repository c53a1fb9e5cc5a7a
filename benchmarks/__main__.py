"""Run the parts named on the command line, or all of them, and print their tables.

Two parts take a size: `classroom=600` runs for 600 seconds, and `assignments=2000` gives each
student a budget of 2,000 steps.
"""

import os
import platform
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from types import ModuleType

from benchmarks import (
    assignments,
    book,
    classroom,
    exploring,
    families,
    footprint,
    limits,
    linear,
    local,
    release,
    solving,
    stepping,
    timings,
    training,
)
from benchmarks.comparison import HEADER
from benchmarks.harness import print_table, subject


def beside_peers(module: ModuleType, **settings: object) -> None:
    for tokens, title in ((False, "Without sign-in"), (True, "As a student with a token")):
        print(f"\n{title}:")
        with subject(tokens, **settings) as server:
            print_table(HEADER, module.rows(server))


PARTS: dict[str, Callable[..., None]] = {
    "training": partial(beside_peers, training, learners=training.OWN_LEARNERS),
    "linear": linear.report,
    "stepping": partial(beside_peers, stepping),
    "book": book.report,
    "exploring": exploring.report,
    "families": families.report,
    "local": local.report,
    "solving": solving.report,
    "release": release.report,
    "timings": timings.report,
    "footprint": footprint.report,
    "limits": limits.report,
    "classroom": classroom.report,
    "assignments": assignments.report,
}

chosen = [argument.partition("=") for argument in sys.argv[1:] or PARTS]
for name, _, size in chosen:
    if name not in PARTS:
        sys.exit(f"unknown part {name}; choose from {', '.join(PARTS)}")
    if size and not (size.isdecimal() and name in ("classroom", "assignments")):
        sys.exit(f"cannot run {name}={size}\n\n{__doc__}")

libraries = ", ".join(
    f"{name} {version(name)}" for name in ("numpy", "numba", "fastapi", "uvicorn")
)
print(f"{os.cpu_count()} cores, Python {platform.python_version()}, {libraries}")
for name, _, size in chosen:
    began = time.perf_counter()
    PARTS[name](*([int(size)] if size else []))
    print(f"\n`{name}` took {time.perf_counter() - began:.0f} s.", flush=True)
