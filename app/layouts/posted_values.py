"""Estimates of a policy's values in a request's body, and their grade."""

import math
import re
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import Query
from pydantic import model_validator

from app.exports.drawings import Drawing, drawing_of
from app.http import bodies
from app.layouts.posted_policies import PolicyQuery, posted_policy, with_options
from app.settings import Settings
from rlcore.approximation.true_values import true_values
from rlcore.arrays import Floats
from rlcore.exact.chains.chain import NO_WEIGHTS, Policy
from rlcore.exact.evaluation.request import EvaluationSpec, by_state
from rlcore.exact.views import Prediction, Report
from rlcore.policy_files.reader import PostedPolicy, Stated
from rlcore.refusal import Refusal
from rlcore.spec import Vector, is_given
from rlcore.worlds.blank import blank_world
from rlcore.worlds.compiler import World
from rlcore.worlds.table import TransitionTable

AsAnswer = Annotated[
    Literal[Stated, "values"] | None,
    Query(alias="as", description="The body is a file that holds this. With `auto`, it must show."),
]

_POLICY_FIELDS = ("policy", "actions", "probabilities", "q")


class EstimatesSpec(EvaluationSpec):
    """A policy to grade: give exactly one of `policy`, `actions`, `probabilities` and `q`.

    Per-state entries follow the state numbers, walls counted, or else `states` of the MDP.
    """

    values: Vector | None = None
    """Your estimate of each state's value under the policy, which is then `random` by default.
    `null` counts as 0. The response's `prediction` grades them."""

    @model_validator(mode="before")
    @classmethod
    def _random_by_default(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and not any(is_given(fields.get(n)) for n in _POLICY_FIELDS):
            return fields | {"policy": "random"}
        return fields


def fields_with_values(body: bytes, settings: Settings) -> dict[str, Any] | None:
    """The fields of a JSON request that gives `values`. A saved response has `notes` as well."""
    if not re.match(rb"(\xef\xbb\xbf)?\s*\{", body) or b'"values"' not in body:
        return None
    fields: dict[str, Any] = bodies.decode(body, settings)
    return fields if is_given(fields.get("values")) and "notes" not in fields else None


def values_in_file(body: bytes, n_states: int, settings: Settings) -> tuple[Floats, list[str]]:
    """A file of values has the form of a Q-table with one action, so the same reader takes it."""
    spec, notes = posted_policy(body, PolicyQuery("q"), blank_world(n_states, 1), settings)
    assert spec.q is not None
    return spec.q, notes


def checked_values(table: TransitionTable, given: Floats) -> Floats:
    """(states,) the values, which may have come as a column or as the rows of a grid."""
    if given.ndim == 2 and len(given) == table.n_states and given.shape[1] > 1:
        detail = f"`values` has rows of {given.shape[1]}; give one number for each state"
        raise Refusal("bad_policy", detail, "values")
    return by_state(table, given.ravel(), "values")


def posted_estimates(
    body: bytes, query: PolicyQuery, is_file: bool, world: World, settings: Settings
) -> tuple[PostedPolicy, Floats | None]:
    """The policy of a request to `/evaluate`, and the estimates of its values if there are any."""
    notes: list[str] = []
    fields = fields_with_values(body, settings) if query.stated is None else None
    if fields is None and is_file:
        values, notes = values_in_file(body, world.table.n_states, settings)
        fields = {"values": values}
    if fields is None:
        return posted_policy(body, query, world, settings), None
    spec = EstimatesSpec.model_validate(fields)
    assert spec.values is not None
    return PostedPolicy(with_options(spec, query), notes), checked_values(world.table, spec.values)


def with_prediction(world: World, report: Report, estimates: Floats) -> Report:
    """The report on a policy, with the grade of these (states,) estimates of its values."""
    weights = NO_WEIGHTS if report.probabilities is None else report.probabilities
    policy, cap = Policy(report.actions, weights), report.evaluation.max_steps
    truth = true_values(world, policy, report.gamma, cap)
    error, floor, notes = truth.error_of(estimates), truth.constant_error, list(report.notes)
    score = np.nan
    if not math.isfinite(floor):
        notes.append("`prediction` has no numbers: the policy's true values are not finite.")
    elif truth.is_constant:
        notes.append("`prediction.score` is null: a constant is right in every visited state.")
    else:
        score = max(0.0, 1 - error / floor)
        if not math.isfinite(error):
            notes.append("`prediction.error` is null: some of the estimates are too large.")
    numbers = (each if math.isfinite(each) else None for each in (error, floor, score))
    return replace(report, estimates=estimates, prediction=Prediction(*numbers), notes=notes)


def estimates_drawing(world: World, report: Report) -> Drawing:
    truth = report.values
    references = {"true value": truth}
    return drawing_of(
        world, report, [], name="estimate", q=None, truth=truth, references=references
    )
