"""Times the solver of whichever release is on `PYTHONPATH`.

Each line of input is JSON that names a layout's file and gives γ. It gets the seconds of one solve.
"""

import json
import sys
import time
from functools import lru_cache
from pathlib import Path
from typing import Any

from rlcore.exact.solver.optimum import optimum
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout


@lru_cache(maxsize=1)
def table_in(file: str) -> Any:
    return compile_layout(Layout(**json.loads(Path(file).read_bytes()))).table


for line in sys.stdin:
    file, gamma, tolerance = json.loads(line)
    table, began = table_in(file), time.perf_counter()
    optimum(table, gamma, tolerance)
    print(time.perf_counter() - began, flush=True)
