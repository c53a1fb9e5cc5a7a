"""Running tasks on a Dask cluster, through lost workers and lost schedulers."""

import pickle
import threading
import time
from collections.abc import Callable

from distributed import Client

from app.errors import log
from app.jobs.remote import CORE_VERSION, run_remotely
from app.jobs.task import Advanced, Task

_POLL_SECONDS = 0.25


class Cluster:
    def __init__(self, address: str) -> None:
        self.slots = 1
        self.failure: str | None = f"the scheduler at {address} has not answered yet"
        self._address = address
        self._client: Client | None = None
        self._closed = threading.Event()
        self._keeper = threading.Thread(target=self._stay_connected, name="cluster", daemon=True)
        self._keeper.start()

    def run(self, task: Task, stopped: Callable[[], bool]) -> list[Advanced]:
        """Only one result is ever returned, however often Dask runs the task."""
        payload = pickle.dumps(task)
        while not stopped():
            client = self._client
            if client is not None and (result := self._attempt(client, payload, stopped)):
                advanced: list[Advanced] = pickle.loads(result)
                return advanced
            time.sleep(_POLL_SECONDS)
        return []

    def close(self) -> None:
        self._closed.set()
        self._keeper.join(3)

    def _attempt(self, client: Client, payload: bytes, stopped: Callable[[], bool]) -> bytes | None:
        """The result, or `None` if the scheduler was lost: Dask reports that as a cancellation."""
        future = None
        try:
            future = client.submit(run_remotely, CORE_VERSION, payload, pure=False)
            finished = threading.Event()
            future.add_done_callback(lambda _: finished.set())
            while not finished.wait(_POLL_SECONDS):
                if stopped() or client is not self._client:
                    return None
            result: bytes = future.result(timeout=60)
        except Exception as error:
            if future is not None and future.status == "error":  # The task itself failed.
                raise
            log.warning("A task was lost, and will be run again: %r", error)
            return None
        return result

    def _stay_connected(self) -> None:
        while not self._closed.is_set():
            try:
                with Client(self._address, timeout=2, set_as_default=False) as client:
                    log.info("Connected to the scheduler at %s", self._address)
                    self._client = client
                    self._watch(client)
            except Exception as error:
                failure = f"the scheduler at {self._address} cannot be reached"
                if failure != self.failure:
                    log.warning("Jobs wait, as %s: %s", failure, error)
                self.failure = failure
            self._client = None
            self._closed.wait(_POLL_SECONDS)

    def _watch(self, client: Client) -> None:
        """Count the workers' threads until the connection is lost or the server stops."""
        while not self._closed.is_set():
            threads = sum(client.nthreads(callback_timeout=10).values())
            self.slots = max(threads, 1)
            self.failure = None if threads else "the cluster has no workers"
            self._closed.wait(2 * _POLL_SECONDS)
