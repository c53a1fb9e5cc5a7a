"""A submitted answer: reading it in the student's numbering, and applying it to the world.

Reading sees only a blank world, and applying never refuses. An invalid body costs no attempt, so an
error that depended on the hidden world would describe it for free.
"""

import re
from typing import Literal, NamedTuple

import numpy as np

from app.assignments.kinds.policy import among_available
from app.assignments.numbering import Numbering
from app.assignments.specs import SubmissionSpec
from app.layouts.posted_policies import PolicyQuery, posted_policy
from app.layouts.posted_values import checked_values, fields_with_values, values_in_file
from app.settings import Settings
from rlcore.arrays import Floats
from rlcore.exact.chains.chain import Policy
from rlcore.exact.evaluation.request import read_actions, read_probabilities, read_rows
from rlcore.policy_files.contents import Form
from rlcore.policy_files.reader import Stated
from rlcore.refusal import Refusal
from rlcore.worlds.blank import blank_world
from rlcore.worlds.table import TransitionTable


class Submitted(NamedTuple):
    """An answer in the student's numbering."""

    form: Form | Literal["values"]
    values: Floats  # (states,) values, or actions with -1 for none, or a (states, actions) table


def read_values(body: bytes, n_states: int, settings: Settings) -> tuple[Submitted, list[str]]:
    """The values in a request's body, and notes on how they were read."""
    notes: list[str] = []
    if (fields := fields_with_values(body, settings)) is not None:
        spec = SubmissionSpec.model_validate(fields)
        given = spec.values if spec.model_fields_set == {"values"} else None
    elif re.match(rb'\s*\{\s*("(q|actions|probabilities)"|\})', body):
        given = None
    else:
        given, notes = values_in_file(body, n_states, settings)
    if given is None:
        detail = "this assignment takes only `values`: a number for each state"
        raise Refusal("bad_policy", detail, "values")
    return Submitted("values", checked_values(blank_world(n_states, 1).table, given)), notes


def read_submitted(
    body: bytes, stated: Stated | None, n_states: int, n_actions: int, settings: Settings
) -> tuple[Submitted, list[str]]:
    """The policy in a request's body, and notes on how it was read."""
    if stated is None and fields_with_values(body, settings) is not None:
        detail = "this assignment takes a policy: give `q`, `actions` or `probabilities`"
        raise Refusal("bad_policy", detail, "values")
    blank = blank_world(n_states, n_actions)
    spec, notes = posted_policy(body, PolicyQuery(stated), blank, settings)
    if others := sorted(spec.model_fields_set - SubmissionSpec.model_fields.keys()):
        detail = f"a submission is one of `q`, `actions` and `probabilities`; remove `{others[0]}`"
        raise Refusal("bad_policy", detail, others[0])
    if spec.q is not None:
        return Submitted("q", read_rows(blank.table, spec.q, "q")), notes
    if spec.probabilities is not None:
        # A state that the student never met may have a row of zeros, or of nulls.
        given = spec.probabilities.copy()
        given[np.isnan(given)] = 0.0
        given[~given.any(axis=-1)] = 1 / n_actions
        return Submitted("probabilities", read_probabilities(blank.table, given).weights), notes
    assert spec.actions is not None
    missing = np.array([action in (None, -1) for action in spec.actions])
    filled = [0 if none else action for action, none in zip(spec.actions, missing, strict=True)]
    actions = read_actions(blank, filled)
    return Submitted("actions", np.where(missing, -1, actions)), notes


def in_world(submitted: Submitted, numbering: Numbering, table: TransitionTable) -> Policy:
    """The policy in the world's own numbering."""
    form, values = submitted
    choices = values
    if form == "q":
        # Ties go to the lowest of the student's numbers, as they do in the student's own program.
        available = np.empty(values.shape, np.bool_)
        available[np.ix_(numbering.states, numbering.actions)] = table.available
        known = np.fmax(values, np.finfo(np.float64).min)
        choices = np.where(available, known, -np.inf).argmax(axis=1)
    if form != "probabilities":
        values = (choices[:, None] == np.arange(table.n_actions)).astype(np.float64)
    return among_available(numbering.to_world(values), table)
