"""Running tasks on a Dask cluster, and carrying on when a worker or the scheduler is lost."""

import pickle
import pkgutil
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from distributed import Client

from app.errors import log
from app.jobs.remote import CORE_VERSION, StopCancelledTasks, run_remotely
from app.jobs.task import PackedBatch, Task
from rlcore.refusal import Refusal
from rlcore.stopping import Stopped, raise_if_stopped

_POLL_SECONDS = 0.25


class Cluster:
    def __init__(self, address: str, learners: Path | None) -> None:
        self.slots = 1
        self.failure: str | None = f"the scheduler at {address} has not answered yet"
        self._address = address
        self._learners = str(learners and learners.resolve())
        self._client: Client | None = None
        self._closed = threading.Event()
        self._keeper = threading.Thread(target=self._stay_connected, name="cluster", daemon=True)
        self._keeper.start()

    def run(self, task: Task) -> list[PackedBatch]:
        """Only one result is returned, however often Dask runs the task."""
        digest = max(variant.algorithm.digest or "" for variant in task.variants.values())
        payload = ((self._learners, digest) if digest else None, pickle.dumps(task))
        while True:
            client = self._client
            if client is not None and (result := self._attempt(client, payload)):
                packed: list[PackedBatch] = pickle.loads(result)
                return packed
            raise_if_stopped()
            time.sleep(_POLL_SECONDS)

    def close(self) -> None:
        self._closed.set()
        self._keeper.join(3)

    def _attempt(self, client: Client, payload: tuple[Any, bytes]) -> bytes | None:
        """The task's result, or `None` if it was stopped or lost."""
        future = None
        try:
            future = client.submit(run_remotely, CORE_VERSION, *payload, pure=False)
            finished = threading.Event()
            future.add_done_callback(lambda _: finished.set())
            while not finished.wait(_POLL_SECONDS):
                raise_if_stopped()
                if client is not self._client:
                    return None
            result: bytes = future.result(timeout=60)
            return result
        except Stopped:
            return None
        except Exception as error:
            if future is not None and future.status == "error":  # The task itself failed.
                raise
            log.warning("A task was lost, and will be run again: %r", error)
            return None
        finally:
            if future is not None:
                future.release()  # If the task is still running, Dask now cancels it.

    def _stay_connected(self) -> None:
        while not self._closed.is_set():
            try:
                with Client(self._address, timeout=2, set_as_default=False) as client:
                    log.info("Connected to the scheduler at %s", self._address)
                    self._check_scheduler(client)
                    # If a worker has other code, this fails, and its tasks will then say why.
                    with suppress(ImportError, AttributeError):
                        client.register_plugin(StopCancelledTasks())
                    self._client = client
                    self._watch(client)
            except Exception as error:
                known = isinstance(error, Refusal)
                failure = (
                    str(error) if known else f"the scheduler at {self._address} cannot be reached"
                )
                if failure != self.failure:
                    log.warning("Jobs are waiting, because %s: %s", failure, error)
                self.failure = failure
            self._client = None
            self._closed.wait(_POLL_SECONDS)

    def _check_scheduler(self, client: Client) -> None:
        """Dask's scheduler unpickles each task's function, so it must be able to import it."""
        try:
            client.run_on_scheduler(pkgutil.resolve_name, f"{run_remotely.__module__}:CORE_VERSION")
        except (ImportError, AttributeError):
            detail = f"the scheduler at {self._address} has no gridlab; install gridlab there too"
            self._closed.wait(8 * _POLL_SECONDS)  # Each check writes a traceback to its log.
            raise Refusal("unhealthy", detail) from None

    def _watch(self, client: Client) -> None:
        """Count the workers' threads until the connection is lost or the server stops."""
        while not self._closed.is_set():
            threads = sum(client.nthreads(callback_timeout=10).values())
            self.slots = max(threads, 1)
            self.failure = None if threads else "the cluster has no workers"
            self._closed.wait(2 * _POLL_SECONDS)
