"""A job: waiting for it, and reading its results."""

import io
from datetime import datetime
from functools import partial
from typing import Any, Literal, Self

import numpy as np
import orjson
from numpy.typing import NDArray

from gridlab.answers import Floats, Record
from gridlab.episodes import all_pages
from gridlab.errors import JobFailed
from gridlab.progress import progress_bar
from gridlab.results import JobComparison, JobCurve, JobEpisodes, JobPolicy, JobSnapshots, Variant

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class Job(Record):
    """Its fields are as of the last `refresh`, `wait` or `cancel`. Results are read afresh."""

    _collection = "jobs"

    status: Status
    progress: float
    steps: int
    error: str | None
    owner: str
    ended_at: datetime | None
    spec: dict[str, Any]
    variants: list[Variant]

    def __repr__(self) -> str:
        return f"Job({self.id!r}, layout={self.spec['layout']!r}, status={self.status!r})"

    def wait(self, progress: bool | None = None) -> Self:
        """Wait until the job has succeeded, with a progress bar in a terminal or a notebook."""
        with progress_bar(progress) as draw:
            while self.status in ("queued", "running"):
                with self._connection.stream("GET", f"{self._path}/events") as events:
                    for line in events.iter_lines():
                        if line.startswith("data:"):
                            event = orjson.loads(line.removeprefix("data:"))
                            draw(event["status"], event["progress"], event["steps"])
                self.refresh()
        if self.status != "succeeded":
            fate = f"failed: {self.error}" if self.status == "failed" else "was cancelled"
            raise JobFailed(f"job {self.id} {fate}")
        return self

    def cancel(self) -> Self:
        """Stop the job, and keep its results so far."""
        self._take(self._connection.json("POST", f"{self._path}/cancel"))
        return self

    def policy(self, variant: int = 0, run: int = 0, at: int | None = None) -> JobPolicy:
        """A run's greedy policy, with its exact evaluation. `at` is one of the `snapshots`."""
        path = f"{self._path}/policy"
        return JobPolicy.fetch(self._connection, path, variant=variant, run=run, at=at)

    def q(self, variant: int = 0, run: int = 0, at: int | None = None) -> Floats:
        """(states, actions) a run's Q-table or, while it runs, its latest snapshot."""
        return self._array("q.npy", variant=variant, run=run, at=at)

    def snapshots(self, variant: int = 0) -> JobSnapshots:
        return JobSnapshots(self._json("snapshots", variant=variant))

    def episodes(self, variant: int = 0, run: int = 0) -> JobEpisodes:
        """All of one run's episodes so far."""
        return JobEpisodes(all_pages(partial(self._json, "episodes", variant=variant, run=run)))

    def curve(
        self,
        variant: int | None = None,
        run: int | None = None,
        points: int | None = None,
        window: int | None = None,
    ) -> JobCurve:
        """Without `variant`, the numbers are the first one's, and the picture shows them all."""
        query = {"variant": variant, "run": run, "points": points, "window": window}
        return JobCurve.fetch(self._connection, f"{self._path}/curve", None, **query)

    def compare(self, a: int = 0, b: int = 1) -> JobComparison:
        """Variant `a` less variant `b`, paired by seed."""
        return JobComparison(self._json("compare", a=a, b=b))

    def runs(self) -> NDArray[np.void]:
        """A record for each finished run of each variant. `pandas.DataFrame` takes it as it is."""
        return self._array("runs.npy")

    def _array(self, name: str, **query: Any) -> NDArray[Any]:
        array: NDArray[Any] = np.load(io.BytesIO(self._read(name, **query)))
        return array
