"""An assignment: a hidden world, a budget of steps, and a mark."""

import time
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridlab.connection import Fields
from gridlab.errors import Error, Refused, Unreachable
from gridlab.policy_bodies import policy_request
from gridlab.records import Record
from gridlab.responses import File, Policy, Response
from gridlab.sessions import Session

Result = TypeVar("Result")

_RETRY_SECONDS = (0.5, 2.0)  # The pauses before a submission is sent again.


def after_warning(send: Callable[[Fields], Result], fields: Fields) -> Result:
    """Send a teacher's request. If it may be a slip, warn before it takes effect."""
    try:
        return send({"ask_first": True, **fields})
    except Refused as refused:
        if refused.code != "needs_confirmation" or "ask_first" in fields:
            raise
        warnings.warn(refused.detail, stacklevel=3)
    return send(fields)


class Assignment(Record):
    """Fields such as `steps_left` and `mark` are your own. `refresh` updates them."""

    _collection = "assignments"

    @property
    def due(self) -> datetime | None:
        return None if self.json["due"] is None else datetime.fromisoformat(self.json["due"])

    def __getattr__(self, name: str) -> Any:
        if name == "target_policy" and self._is_partial:  # A list leaves a table out.
            self.refresh()
        return super().__getattr__(name)

    def start_session(self, **fields: Any) -> Session:
        """A session on the hidden world. Each of its steps counts against your budget."""
        return Session.create(self._connection, {"assignment": self.id, **fields})

    def submit(
        self,
        q: ArrayLike | Mapping[Any, Any] | None = None,
        *,
        actions: ArrayLike | None = None,
        probabilities: ArrayLike | None = None,
        values: ArrayLike | Mapping[Any, Any] | None = None,
        file: File | None = None,
        form: str | None = None,
    ) -> Response:
        """Hand in a policy or `values` in your own numbering, and get its `score` and your `mark`.

        The same answer never costs a second attempt, so it is sent again if no response comes.
        """
        given = {"q": q, "actions": actions, "probabilities": probabilities, "values": values}
        body, query = policy_request(given, file, form)
        send = partial(self._connection.json, "POST", f"{self._path}/submissions", body, **query)
        for seconds in _RETRY_SECONDS:
            with suppress(Unreachable):
                return Response(send())
            time.sleep(seconds)
        try:
            return Response(send())
        except Unreachable:
            raise Unreachable(
                f"{self._connection.url} did not respond, so the answer may not have arrived; "
                "submit it again, which costs no second attempt if it has"
            ) from None

    def submissions(self, student: str | None = None) -> list[Response]:
        """Your own submissions or, for the teacher, everyone's. The oldest comes first."""
        items = self._connection.items(f"{self._path}/submissions", None, student=student)
        return list(map(Response, items))

    def policy(self, submission: str | None = None, student: str | None = None) -> Policy:
        """The best submission, with its mistakes. Students can read it after release."""
        path = f"{self._path}/policy"
        return Policy.fetch(self._connection, path, submission=submission, student=student)

    def coordinates(self) -> dict[str, NDArray[Any]]:
        """Named numbers for each state, in your own numbering, if the teacher shows them."""
        found = self._json("coordinates")["coordinates"]
        return {name: np.array(numbers) for name, numbers in found.items()}

    def starter_script(self) -> str:
        return self._read("starter.py").decode()

    def change(self, student: str | None = None, **fields: Any) -> Self:
        """For the teacher: change `due`, `step_budget` or `attempts`, for all or for one student.

        `step_budget="+5000"` adds to the budget. The result has the new terms of the class, or of
        that student.
        """
        send = partial(self._connection.json, "PATCH", self._path)
        changed = after_warning(send, {"student": student, **fields})
        if student is not None:
            return type(self)(self._connection, changed)
        self._take(changed)
        return self

    def release(self) -> Self:
        """For the teacher: close the assignment, and show students the world."""
        return self.change(released=True)

    def remark(self, dry_run: bool = False) -> Response:
        """For the teacher: apply the present floor to an assignment that gridlab 0.2.0 stored.

        The result lists the `students` whose marks change. With `dry_run`, nothing is stored.
        """
        return Response(self._connection.json("GET" if dry_run else "POST", f"{self._path}/remark"))

    def marks(self) -> list[Response]:
        """For the teacher: each student's mark and progress."""
        return list(map(Response, self._json("marks")["students"]))

    def fill_gradebook(
        self,
        file: File,
        output: File | None,
        id_column: str,
        mark_column: str,
        scale: bool = False,
        accept_names: bool = False,
    ) -> Response:
        """For the teacher: write a copy of a gradebook with the marks filled in.

        The result has the old and new mark of its `rows`, and whoever found no match. With no
        `output`, nothing is written. `scale` scales the marks to the column's points, and
        `accept_names` trusts a typed id whose row has another name.
        """
        gradebook = Path(file).read_bytes()
        if output is not None and Path(output).exists() and Path(output).samefile(file):
            raise Error("the filled gradebook would replace the original; give it another name")
        query = {"id_column": id_column, "mark_column": mark_column, "scale": scale}
        report = self._connection.json("POST", f"{self._path}/gradebook", gradebook, **query)
        if output is not None:
            query["accept_names"] = accept_names
            filled = self._connection.read("POST", f"{self._path}/marks.csv", gradebook, **query)
            Path(output).write_bytes(filled)
        return Response(report["matching"])
