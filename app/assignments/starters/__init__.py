"""The starter scripts. Each is its kind's agent, followed by the part that they all share."""

from importlib.resources import files
from string import Template

from app.assignments.exercise import Kind

# The preview trains with the same numbers, so that it predicts what a starter scores.
ALPHA, EPSILON = 0.1, 0.1


def starter_script(kind: Kind, url: str, assignment_id: str) -> str:
    agent, shared = ((files(__name__) / f"{n}.py.txt").read_text("utf-8") for n in (kind, "shared"))
    head, body = agent.split("$imports\n")
    imports, rest = shared.split("$agent\n")
    fields = {"url": repr(url), "assignment": repr(assignment_id)}
    return Template(head + imports + body + rest).substitute(fields, alpha=ALPHA, epsilon=EPSILON)
