"""Where tasks run. By default that is on this machine's threads."""

from typing import Protocol

from app.errors import StartError
from app.jobs.task import PackedBatch, Task, run_task
from app.settings import Settings


class Engine(Protocol):
    slots: int  # How many tasks can run at once.
    failure: str | None  # Why no task can run at the moment.

    def run(self, task: Task) -> list[PackedBatch]:
        """Block until the task is over, or raise `Stopped` once this thread's stop flag is set."""

    def close(self) -> None: ...


class Threads:
    failure: str | None = None

    def __init__(self, slots: int) -> None:
        self.slots = slots

    def run(self, task: Task) -> list[PackedBatch]:
        return run_task(task)

    def close(self) -> None:
        pass


def open_engine(settings: Settings) -> Engine:
    if settings.scheduler is None:
        return Threads(settings.threads)
    try:
        from app.jobs.cluster import Cluster
    except ModuleNotFoundError:
        raise StartError(
            "GRIDLAB_SCHEDULER needs Dask; install gridlab's `cluster` extra"
        ) from None
    return Cluster(settings.scheduler, settings.learners)
