"""A policy in a request's body: the JSON of `/evaluate`, or a file as its author saved it."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated

from fastapi import Depends, Query

from app.access.classroom import OWN_POLICY, Best
from app.http import bodies
from app.settings import Settings
from rlcore.exact.chains.chain import NO_WEIGHTS, Policy
from rlcore.exact.evaluation.grading import evaluation_of, grade_policy
from rlcore.exact.evaluation.report import evaluate
from rlcore.exact.evaluation.request import EvaluationSpec
from rlcore.exact.views import Report
from rlcore.garbage import collector_paused
from rlcore.policy_files.reader import PostedPolicy, Stated, read_policy
from rlcore.refusal import Refusal
from rlcore.worlds.compiler import World

As = Annotated[
    Stated | None,
    Query(
        alias="as",
        description="The body is a file that holds this. With `auto`, it must show. "
        "By position, its columns are in the order of the actions, whatever their names.",
    ),
]
Gamma = Annotated[float | None, Query(ge=0, le=1, description="By default, the layout's.")]
MaxSteps = Annotated[int | None, Query(ge=0, lt=2**31, description="By default, the layout's.")]


@dataclass(frozen=True)
class PolicyQuery:
    """The options of an evaluation that a file cannot carry."""

    stated: Stated | None = None
    gamma: float | None = None
    max_steps: int | None = None


async def _query(stated: As = None, gamma: Gamma = None, max_steps: MaxSteps = None) -> PolicyQuery:
    return PolicyQuery(stated, gamma, max_steps)


Options = Annotated[PolicyQuery, Depends(_query)]


@collector_paused()
def posted_policy(
    body: bytes, query: PolicyQuery, world: World, settings: Settings
) -> PostedPolicy:
    spec, notes = read_policy(body, world, query.stated, partial(bodies.decode, settings=settings))
    return PostedPolicy(with_options(spec, query), notes)


def with_options(spec: EvaluationSpec, query: PolicyQuery) -> EvaluationSpec:
    for name in ("gamma", "max_steps"):
        if (value := getattr(query, name)) is not None:
            if getattr(spec, name) not in (None, value):
                detail = f"the query and the JSON give different values of `{name}`; remove one"
                raise Refusal("invalid_field", detail, name)
            spec = spec.model_copy(update={name: value})
    return spec


def graded(world: World, posted: PostedPolicy, episodes: bool = True) -> Report:
    """The policy's report, with the notes on how its file was read."""
    report = evaluate(world, posted.spec, episodes)
    return replace(report, notes=posted.notes + report.notes)


def own_result(world: World, posted: PostedPolicy, report: Report) -> Best | None:
    """The result for the teacher's class view, if the policy is the caller's own.

    It is at the layout's own γ and step cap, whatever the request chose.
    """
    if posted.spec.policy is not None:
        return None
    grade, gamma, cap = report.evaluation, world.layout.gamma, world.layout.step_cap
    if (grade.gamma, grade.max_steps) != (gamma, cap):
        weights = NO_WEIGHTS if report.probabilities is None else report.probabilities
        grades = grade_policy(world, Policy(report.actions, weights), gamma, None)
        grade = evaluation_of(grades[0], gamma, cap)
    if grade.value is None or grade.gap is None:
        return None
    return Best(OWN_POLICY, gamma, grade.value, grade.gap, bool(grade.optimal))
