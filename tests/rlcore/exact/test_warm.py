"""No request should have to wait for one of the exact kernels to be compiled."""

import subprocess
import sys

from tests.server import environment

# This needs a process of its own, because other tests have already run the kernels.
LIST_COLD_KERNELS = """
import gc
from numba.core.dispatcher import Dispatcher
from rlcore.exact import warm

warm.warm_up_grading()
warm.warm_up()
for each in gc.get_objects():
    if isinstance(each, Dispatcher) and each.__module__.startswith("rlcore.exact"):
        if each.targetoptions.get("inline") != "always":
            print(each.__name__, "warm" if each.signatures else "cold")
"""
CALLED_ONLY_BY_KERNELS = {"_add_the_rest"}  # It is part of its caller's cached code.


def test_warming_up_runs_every_kernel():
    command = [sys.executable, "-c", LIST_COLD_KERNELS]
    printed = subprocess.check_output(command, env=environment(), text=True)
    kernels = dict(map(str.split, printed.splitlines()))
    assert kernels["dissect"] == "warm"
    assert {name for name, state in kernels.items() if state == "cold"} <= CALLED_ONLY_BY_KERNELS
