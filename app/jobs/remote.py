"""What runs on a Dask worker: a task, after a check that the worker has the server's own code."""

import pickle

from dask.typing import Key
from distributed import WorkerPlugin, get_worker

import rlcore
from rlcore.kernel_cache import source_digest
from rlcore.stopping import StopFlag, new_stop_flag, watching

CORE_VERSION = f"{rlcore.__version__}+{source_digest('rlcore.learning.slices')}"

_flags: dict[Key, StopFlag] = {}  # The stop flag of each task that is running on this worker.


class StopCancelledTasks(WorkerPlugin):
    """Dask lets a cancelled task run to its end. This plugin sets the task's stop flag."""

    name = "gridlab-stop-cancelled-tasks"
    idempotent = True

    def transition(self, key: Key, start: str, finish: str, **_details: object) -> None:
        if finish == "released" and (flag := _flags.get(key)) is not None:
            flag[0] = 1


def run_remotely(version: str, task: bytes) -> bytes:
    """The task arrives as bytes, so that the version is checked before anything is unpickled."""
    if version != CORE_VERSION:
        raise RuntimeError(
            f"a cluster worker has rlcore {CORE_VERSION}, and the server has {version}; "
            "install the same gridlab on both"
        )
    key = get_worker().get_current_task()
    _flags[key] = new_stop_flag()
    try:
        from app.jobs.task import run_task

        with watching(_flags[key]):
            return pickle.dumps(run_task(pickle.loads(task)))
    finally:
        del _flags[key]
