"""A job: waiting for it, and reading its results."""

import linecache
import re
from typing import Any, Literal, Self
from urllib.parse import quote

import numpy as np
import orjson
from numpy.typing import NDArray

from gridlab.errors import JobFailed
from gridlab.progress import progress_bar
from gridlab.records import Record
from gridlab.responses import Drawable, Floats, Policy, Response, shown

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]


def _named_line(outcome: str) -> str:
    """The line of a learner at which it failed. A notebook's cell has no file to look it up in."""
    place = re.match(r"failed: (.+?), line (\d+): ", outcome)
    return linecache.getline(place[1], int(place[2])).strip() if place else ""


class Job(Record):
    """Only `refresh`, `wait` and `cancel` update its fields. Its methods always ask the server."""

    _collection = "jobs"

    def __repr__(self) -> str:
        return f"Job({self.id!r}, layout={self.spec['layout']!r}, status={self.status!r})"

    def _repr_png_(self) -> bytes | None:
        return shown(lambda: self.curve().picture()) if self.status == "succeeded" else None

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
            outcome = f"failed: {self.error}" if self.status == "failed" else "was cancelled"
            line = _named_line(outcome) if self._connection.private else ""
            raise JobFailed(f"job {self.id} {outcome}" + (line and f"\n    {line}"))
        return self

    def cancel(self) -> Self:
        """Stop the job, and keep its results so far."""
        self._take(self._connection.json("POST", f"{self._path}/cancel"))
        return self

    def layout(self, variant: int = 0, run: int = 0) -> Response:
        """The world in which a run began: the job's layout, with the variant's numbers."""
        return Response(self._json("layout", variant=variant, run=run))

    def policy(self, variant: int = 0, run: int = 0, at: int | None = None) -> Policy:
        """A run's greedy policy, with its exact evaluation. `at` is one of the `snapshots`."""
        path = f"{self._path}/policy"
        return Policy.fetch(self._connection, path, variant=variant, run=run, at=at)

    def q(self, variant: int = 0, run: int = 0, at: int | None = None) -> Floats:
        """A run's (states, actions) Q-table or, while it runs, its latest snapshot."""
        return self._array("q.npy", variant=variant, run=run, at=at)

    def q_tables(self) -> Floats:
        """Every run's final Q-table, as (runs, states, actions), in the order of `runs()`."""
        return self._array("q.npy", all=True)

    def table(
        self, name: str, variant: int = 0, run: int = 0, at: int | None = None
    ) -> NDArray[Any]:
        """A table that the job's `keep` names, or a linear one's `weights`."""
        return self._array(f"tables/{quote(name, safe='')}.npy", variant=variant, run=run, at=at)

    def table_history(self, name: str, variant: int = 0) -> Response:
        """The `tables` of the first run's snapshots, and the moments `at` which they were taken."""
        return Response(self._json(f"tables/{quote(name, safe='')}/history", variant=variant))

    def snapshots(self, variant: int = 0) -> Response:
        return Response(self._json("snapshots", variant=variant))

    def episodes(self, variant: int = 0, run: int = 0) -> Response:
        """All of one run's episodes so far."""
        return self._episodes(variant=variant, run=run)

    def curve(
        self,
        variant: int | None = None,
        run: int | None = None,
        points: int | None = None,
        window: int | None = None,
    ) -> Drawable:
        """Without `variant`, the numbers are the first variant's, and the picture shows all."""
        query = {"variant": variant, "run": run, "points": points, "window": window}
        return Drawable.fetch(self._connection, f"{self._path}/curve", None, **query)

    def curve_axes(self, variant: int | None = None, **query: Any) -> Response:
        """The labels, limits and reference lines of the curve's picture, to draw your own."""
        return Response(self._json("curve/axes", variant=variant, **query))

    def sweep(self, x: str | None = None, y: str | None = None) -> Drawable:
        """Summary statistic `y` against swept parameter `x`. Call its `picture` or `save`."""
        query = {"x": x, "y": y}
        return Drawable(query, lambda format, **more: self._read(f"sweep.{format}", **query | more))

    def compare(self, a: int = 0, b: int = 1) -> Response:
        """Variant `a` minus variant `b`, paired by seed."""
        return Response(self._json("compare", a=a, b=b))

    def table_chart(self, name: str, variant: int = 0) -> Drawable:
        """A kept table's entries over time. Call its `picture` or `save`."""
        return Drawable.fetch(
            self._connection, f"{self._path}/tables/{quote(name, safe='')}/chart", variant=variant
        )

    def summary_text(self) -> str:
        """A table of each variant's means, for the statistics that say something about this job."""
        return self._read("summary.txt").decode()

    def statistics(self) -> list[Response]:
        """The `name`, `title` and `description` of each of those statistics."""
        return list(map(Response, self._json("statistics")["items"]))

    def verdict(self, a: int = 0, b: int = 1, column: str | None = None) -> Response:
        """The `difference` between the ends of two variants' curves, and a `sentence` about it."""
        return Response(self._json("curve/verdict", a=a, b=b, column=column))

    def runs(self) -> NDArray[np.void]:
        """A record for each finished run, with its swept values. `pandas.DataFrame` accepts it."""
        return self._array("runs.npy")
