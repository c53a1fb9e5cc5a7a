"""What runs on a Dask worker: a task, after a check that the worker has the server's own code."""

import os
import pickle
from pathlib import Path

from dask.typing import Key
from distributed import WorkerPlugin, get_worker

import rlcore
from rlcore.kernel.cache import source_digest
from rlcore.learning.own.loading import load_learners
from rlcore.learning.registry import built_in_algorithms
from rlcore.refusal import Refusal
from rlcore.stopping import StopFlag, new_stop_flag, watching

_MODULES = {algorithm.code.__module__ for algorithm in built_in_algorithms().values()}
CORE_VERSION = (
    f"{rlcore.__version__}+{source_digest('rlcore.learning.running.batches', *sorted(_MODULES))}"
)

_flags: dict[Key, StopFlag] = {}  # The stop flag of each task that is running on this worker.


class StopCancelledTasks(WorkerPlugin):
    """Dask lets a cancelled task run to its end. This plugin sets the task's stop flag."""

    name = "gridlab-stop-cancelled-tasks"
    idempotent = True

    def transition(self, key: Key, start: str, finish: str, **_details: object) -> None:
        if finish == "released" and (flag := _flags.get(key)) is not None:
            flag[0] = 1


def run_remotely(version: str, learners: tuple[str, str] | None, task: bytes) -> bytes:
    """The task arrives as bytes, so that the version is checked before anything is unpickled."""
    if version != CORE_VERSION:
        raise RuntimeError(
            f"a cluster worker has rlcore {CORE_VERSION}, and the server has {version}; "
            "install the same gridlab on both"
        )
    if learners is not None:
        _load_the_same(*learners)
    key = get_worker().get_current_task()
    _flags[key] = new_stop_flag()
    try:
        from app.jobs.task import run_task

        with watching(_flags[key]):
            return pickle.dumps(run_task(pickle.loads(task)))
    finally:
        del _flags[key]


def _load_the_same(servers_file: str, digest: str) -> None:
    """No code is sent. The worker reads its own `GRIDLAB_LEARNERS`, or else the server's path."""
    file = Path(os.environ.get("GRIDLAB_LEARNERS") or servers_file)
    if not file.is_file() or load_learners(file)[0].digest != digest:
        detail = (
            f"a cluster worker's {file} is missing, or differs from the server's; "
            "give each worker a copy, and name it in GRIDLAB_LEARNERS"
        )
        raise Refusal("bad_learner", detail)
