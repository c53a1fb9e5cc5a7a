"""The client: one server's layouts, exact answers, jobs, sessions and assignments."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from numpy.typing import ArrayLike

from gridlab.assignments import Assignment, after_warning
from gridlab.classroom import Classroom
from gridlab.connection import TIMEOUT, Connection, path_of
from gridlab.jobs import Job, Status
from gridlab.layouts import AnyLayout, Layout, layout_id, world_for
from gridlab.policy_bodies import policy_request
from gridlab.posting import post_job
from gridlab.responses import File, Policy, Response, Verdict
from gridlab.sessions import Session, VectorSession
from gridlab.tables import sendable_table

if TYPE_CHECKING:
    import gymnasium

_SMALL_JOB_SECONDS = 0.2  # A job that ends this soon needs one request, and no progress bar.


class Client:
    """`url` defaults to `GRIDLAB_URL` or http://localhost:8000, and `token` to `GRIDLAB_TOKEN`.

    `timeout` is how many seconds to wait for the server to send something. Wherever a method takes
    a layout, give an id, a `Layout`, a grid's rows or a dict of fields.
    """

    def __init__(
        self, url: str | None = None, token: str | None = None, timeout: float | None = TIMEOUT
    ) -> None:
        self._connection = Connection(url, token, timeout)

    @property
    def url(self) -> str:
        return self._connection.url

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Client({self.url!r})"

    def join(self, code: str, name: str | None = None, student_id: str | int | None = None) -> str:
        """Join a lab, and use the new token from now on. Keep it: it is given only once."""
        fields = {"code": code, "name": name, "student_id": student_id}
        token: str = self._connection.json("POST", "/join", fields)["token"]
        self._connection.token = token
        return token

    @property
    def classroom(self) -> Classroom:
        """For the teacher: the roster, the assistants and the end of a term."""
        return Classroom(self._connection)

    def me(self) -> Response:
        return Response(self._connection.json("GET", "/me"))

    def layouts(self, limit: int | None = None) -> list[Layout]:
        """The built-in layouts, then the others, oldest first."""
        return Layout.listed(self._connection, limit)

    def layout(self, id: str, world: int | str | None = None) -> Layout:
        """`world` chooses one of a family's worlds. By default, it is 0."""
        return Layout.get(self._connection, id, world)

    def add_layout(self, grid: Sequence[str] | None = None, **fields: Any) -> Layout:
        """Store a layout, from a `grid`, a `table`, `P` and `R`, `transitions`, `family` or `base`.

        Arrays may be numpy's. In `R`, -inf marks an action that is not available.
        """
        return Layout.create(self._connection, {"grid": grid, **sendable_table(fields)})

    def import_map(
        self,
        file: File,
        *,
        format: str | None = None,
        name: str | None = None,
        base: str | None = None,
        legend: str | None = None,
        start: tuple[int, int] | int | str | None = None,
        goal: tuple[int, int] | int | str | None = None,
        columns: str | None = None,
        gamma: float | None = None,
        shared: bool | None = None,
    ) -> Layout:
        """Store a map (text, CSV, JSON, Pacman or Moving AI), or a CSV file of transitions.

        A map's `legend` is like `1:wall,5:goal=5`, and its `start` and `goal` are cells. A table's
        `columns` is like `state:before,reward:profit`, and its `start` and `goal` are states.
        """
        query: dict[str, Any] = {"format": format, "name": name, "base": base, "legend": legend}
        query |= {"columns": columns, "gamma": gamma, "shared": shared}
        for kind, cell in (("start", start), ("goal", goal)):
            query[kind] = cell if isinstance(cell, int | str | None) else ",".join(map(str, cell))
        stored = self._connection.json("POST", "/layouts/import", Path(file).read_bytes(), **query)
        return Layout(self._connection, stored)

    def upload(self, env: "gymnasium.Env[Any, Any]", **fields: Any) -> Layout:
        """Store a Gymnasium toy-text environment, with any more fields of a layout."""
        from gridlab.gym.toy_text import layout_fields

        return self.add_layout(**layout_fields(env) | fields)

    def solve(
        self,
        layout: AnyLayout,
        gamma: float | None = None,
        tolerance: float | None = None,
        world: int | None = None,
    ) -> Policy:
        """The optimal policy and its values."""
        path = f"{path_of('layouts', layout_id(self._connection, layout))}/solution"
        return Policy.fetch(
            self._connection, path, gamma=gamma, tolerance=tolerance, world=world_for(layout, world)
        )

    def evaluate(
        self,
        layout: AnyLayout,
        policy: Literal["random", "optimal"] | None = None,
        *,
        q: ArrayLike | Mapping[Any, Any] | None = None,
        actions: ArrayLike | None = None,
        probabilities: ArrayLike | None = None,
        file: File | None = None,
        form: str | None = None,
        world: int | None = None,
        **options: Any,
    ) -> Policy:
        """Grade a policy, given in one of five ways. `options` are fields such as `gamma`.

        With `values=`, the result's `prediction` grades your estimates of the policy's values.

        `form` says what a `file` holds, if that is ambiguous: q, probabilities or actions.
        """
        path = f"{path_of('layouts', layout_id(self._connection, layout))}/evaluate"
        given = {"policy": policy, "q": q, "actions": actions, "probabilities": probabilities}
        body, query = policy_request(given | options, file, form)
        return Policy.fetch(self._connection, path, body, **query, world=world_for(layout, world))

    def project(
        self,
        layout: AnyLayout,
        features: Mapping[str, Any] | None = None,
        *,
        world: int | None = None,
        **fields: Any,
    ) -> Response:
        """The best fit of a policy's values with these features, and TD(0)'s fixed point.

        `fields` are `policy`, `behavior`, `gamma` and `max_steps`.
        """
        path = f"{path_of('layouts', layout_id(self._connection, layout))}/projection"
        body = {"features": features, **fields}
        return Response(self._connection.json("POST", path, body, world=world_for(layout, world)))

    def check_updates(
        self, transitions: Iterable[Mapping[str, Any]], *, gamma: float, **more: Any
    ) -> Verdict:
        """Find the first wrong update in a log of your own Q-learning or SARSA, and its cause."""
        log = {"transitions": transitions, "gamma": gamma, **more}
        return Verdict(self._connection.json("POST", "/check-updates", log))

    def algorithms(self) -> list[dict[str, Any]]:
        """The learners and planners, and the parameters of each."""
        return list(self._connection.json("GET", "/algorithms")["items"])

    def submit(self, layout: AnyLayout, **spec: Any) -> Job:
        """Post a job, and return at once."""
        return post_job(self._connection, layout, spec, wait=0)

    def train(self, layout: AnyLayout, *, progress: bool | None = None, **spec: Any) -> Job:
        """Post a job, and wait until it has succeeded. Ctrl-C cancels it."""
        job = post_job(self._connection, layout, spec, _SMALL_JOB_SECONDS)
        try:
            return job.wait(progress)
        except KeyboardInterrupt as interrupt:
            interrupt.add_note(f"job {job.id}: {job.cancel().status}; its results so far are kept")
            raise

    def jobs(self, status: Status | None = None, limit: int | None = None) -> list[Job]:
        """The jobs, newest first."""
        return Job.listed(self._connection, limit, status=status)

    def job(self, id: str) -> Job:
        return Job.get(self._connection, id)

    def start_session(
        self, layout: AnyLayout, max_steps: int | None = None, **fields: Any
    ) -> Session:
        """`max_steps` is the step cap, or 0 for none. By default, it is the layout's."""
        fields |= {"layout": layout_id(self._connection, layout), "max_steps": max_steps}
        fields["world"] = world_for(layout, fields.get("world"))
        return Session.create(self._connection, fields)

    def start_vector_session(
        self, layout: AnyLayout, num_envs: int, max_steps: int | None = None, **fields: Any
    ) -> VectorSession:
        fields |= {
            "layout": layout_id(self._connection, layout),
            "num_envs": num_envs,
            "max_steps": max_steps,
        }
        fields["world"] = world_for(layout, fields.get("world"))
        return VectorSession.create(self._connection, fields)

    def sessions(self, limit: int | None = None) -> list[Session]:
        """The sessions, newest first."""
        return Session.listed(self._connection, limit)

    def vector_sessions(self, limit: int | None = None) -> list[VectorSession]:
        """The vector sessions, newest first."""
        return VectorSession.listed(self._connection, limit)

    def session(self, id: str) -> Session:
        return Session.get(self._connection, id)

    def assignments(self, limit: int | None = None) -> list[Assignment]:
        """The assignments, newest first."""
        return Assignment.listed(self._connection, limit)

    def assignment(self, id: str) -> Assignment:
        return Assignment.get(self._connection, id)

    def add_assignment(self, name: str, layout: AnyLayout, **fields: Any) -> Assignment:
        """For the teacher. `fields` are `kind`, `step_budget`, `due`, `draft` and so on."""
        fields |= {"name": name, "layout": layout_id(self._connection, layout)}
        return after_warning(lambda sent: Assignment.create(self._connection, sent), fields)

    def typical_scores(
        self, layout: AnyLayout, step_budget: int | None = None, **fields: Any
    ) -> Response:
        """For the teacher: what the starter script would score. `fields` are `kind` and so on."""
        fields |= {"layout": layout_id(self._connection, layout), "step_budget": step_budget}
        return Response(self._connection.json("POST", "/assignments/preview", fields))
