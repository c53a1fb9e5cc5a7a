"""Assignments, as the teacher of 200 students uses them."""

from functools import partial
from typing import NamedTuple

import numpy as np

from benchmarks.classroom import STUDENTS
from benchmarks.timings.agents import FILES
from benchmarks.timings.interfaces import TABLE_ROW, Call, Interfaces, print_timings
from benchmarks.timings.layouts import World, stored_worlds
from gridlab.assignments import Assignment
from rlcore.arrays import Floats

SUBMITTING = 20  # This many of the students have submitted.
_GRADEBOOK = "\n".join(
    ["Student,id,mark", *(f"Desk {number},{number}," for number in range(STUDENTS))]
).encode()


class Homework(NamedTuple):
    world: World
    assignment: Assignment
    q: Floats


def report(use: Interfaces) -> None:
    code = use.server.settings["join_code"]
    people = [{"code": code, "name": f"Seat {n}", "student_id": n} for n in range(STUDENTS)]
    tokens = [use.api.post("/join", json=each).json()["token"] for each in people]

    def homework(world: World) -> Homework:
        assignment = use.client.add_assignment("Homework", world.id, attempts=100)
        q = np.random.default_rng(0).normal(size=(world.n_states, world.n_actions))
        path, file = f"/assignments/{assignment.id}/submissions", FILES["`.npy`"](q)
        for token in tokens[:SUBMITTING]:
            headers = {"Authorization": f"Bearer {token}"}
            use.api.post(path, content=file, headers=headers).raise_for_status()
        return Homework(world, assignment, q)

    def ask(tail: str, work: Homework, body: bytes | None = None) -> Call:
        return use.request(f"/assignments/{work.assignment.id}/{tail}", body)

    def run(name: str, work: Homework, *more: object) -> Call:
        return use.command("assignment", name, work.assignment.id, *more)

    def first_step(work: Homework) -> None:
        with work.assignment.start_session() as session:
            session.reset()
            session.step(0)

    print_timings(
        f"An assignment that {SUBMITTING} of {STUDENTS} students have submitted",
        {name: homework(world) for name, world in stored_worlds(use).items()},
        {
            "Preview a budget of 100,000 steps": lambda work: use.request(
                "/assignments/preview", {"layout": work.world.id}
            ),
            "Set it": lambda work: use.request(
                "/assignments", {"name": "Again", "layout": work.world.id}
            ),
            "Client: a new session's first step": lambda work: partial(first_step, work),
            "Submit JSON": lambda work: ask("submissions", work, FILES["JSON"](work.q)),
            "Client: `submit`": lambda work: partial(work.assignment.submit, work.q),
            "Command: `submit` CSV": lambda work: run(
                "submit", work, use.file(FILES["CSV"](work.q))
            ),
            "All submissions": partial(ask, "submissions"),
            "A submission's mistakes": partial(ask, "policy"),
            "Marks": partial(ask, "marks"),
            "Fill in a gradebook": partial(
                ask, "marks.csv?id_column=id&mark_column=mark", body=_GRADEBOOK
            ),
            "The class view": lambda _: use.request("/class"),
            "Command: `marks`": partial(run, "marks"),
            "Page: the marks": lambda work: use.view(
                f"assignments/{work.assignment.id}", TABLE_ROW
            ),
        },
    )
