"""A hidden world, and the calls that the tests of assignments share."""

import itertools
import json
from contextlib import contextmanager

from websockets.sync.client import connect

from tests.app.calls import new_layout, ok

# The best route is right, right, down, down. It pays 1 after three moves that pay nothing, so it is
# worth 0.9³. No policy that always takes one action gets there.
MAZE = {"grid": ["S..", "##.", "X.G"], "step_reward": 0, "gamma": 0.9, "max_steps": 30}
_desks = itertools.count(1000)


def new_student(lab):
    return lab.client(lab.join(f"Desk {next(_desks)}"))


def new_assignment(teacher, world=MAZE, **terms):
    """An assignment's path."""
    body = {"name": "Homework", "layout": new_layout(teacher, **world), **terms}
    return "/assignments/" + ok(teacher.post("/assignments", json=body))["id"]


def hidden_session(student, assignment):
    body = {"assignment": assignment.rsplit("/", 1)[1]}
    return "/sessions/" + ok(student.post("/sessions", json=body))["id"]


@contextmanager
def socket_of(lab, student, session):
    """A function that sends a message on a session's socket, and returns the response."""
    headers = {"Authorization": student.headers["Authorization"]}
    with connect(f"{lab.socket_url}/v1{session}/ws", proxy=None, additional_headers=headers) as ws:

        def ask(**message):
            ws.send(json.dumps(message))
            return json.loads(ws.recv(60))

        yield ask
