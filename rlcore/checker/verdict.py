"""The update checker: is a student's Q-learning or SARSA right, and if not, what is the bug?"""

from dataclasses import dataclass

import numpy as np

from rlcore.checker.log import UpdateLog
from rlcore.checker.replay import Findings, Working, replay
from rlcore.checker.rounding import FEWEST_DECIMALS, MOST_DECIMALS, Rounding
from rlcore.checker.rules import Bug
from rlcore.refusal import Refusal
from rlcore.view import View

__all__ = ["Cause", "UpdateLog", "Verdict", "WrongUpdate", "check_updates"]

_LONG_LOG = 100  # Updates, in which an agent all but surely takes every action that it has.


@dataclass(frozen=True)
class WrongUpdate(View):
    index: int
    """Its position in `transitions`, from 0."""
    state: int
    action: int
    q: float
    """What the log says."""
    expected: float
    tolerance: float
    """The most that float32 and rounding could account for."""
    arithmetic: str


@dataclass(frozen=True)
class Cause(View):
    code: Bug
    fault: str
    mend: str
    explains_all: bool
    """Whether this bug alone gives every update in the log, and not only the first wrong one."""


@dataclass(frozen=True)
class Verdict(View):
    right: bool
    message: str
    updates: int
    wrong_updates: int
    first_wrong: WrongUpdate | None
    causes: list[Cause]
    """The known bugs that fit: one, several or none."""
    untested: list[Bug]
    """For a right log, the bugs that would have given the same numbers."""
    notes: list[str]


def check_updates(log: UpdateLog) -> Verdict:
    """Judge each update, given the values that the student's table held before it."""
    if log.decimals is None:
        rounding = Rounding.shown_by(np.array([step.q for step in log.transitions]))
    else:
        rounding = Rounding(log.decimals, digits=MOST_DECIMALS)
    found, assumed = _replay_at_the_likely_width(log, rounding)
    first_wrong = None if found.first is None else _wrong_update(log, *found.first)
    causes = [
        Cause(bug, rule.fault, rule.mend, explains_all=bug in found.consistent)
        for bug, rule in (found.consistent or found.suspects).items()
        if first_wrong
    ]
    return Verdict(
        right=first_wrong is None,
        message=_accusation(first_wrong, causes) if first_wrong else "Every update is right.",
        updates=len(log.transitions),
        wrong_updates=found.wrong,
        first_wrong=first_wrong,
        causes=causes,
        untested=[] if first_wrong else list(found.consistent),
        notes=_notes(log, found, rounding, assumed),
    )


def _replay_at_the_likely_width(log: UpdateLog, rounding: Rounding) -> tuple[Findings, int | None]:
    """The findings and, if they may rest on a guess at the table's width, that guess.

    An action that is never taken keeps its initial value, which may be its state's max.
    """
    if log.n_actions is not None:
        return replay(log, log.n_actions, rounding), None
    taken = log.actions_taken()
    span = max(taken) - min(taken) + 1  # R, Julia and MATLAB count from 1.
    narrow, long = replay(log, span, rounding), len(log.transitions) >= _LONG_LOG
    if span > len(taken) or (long and narrow.first is None):
        return narrow, None
    wide = replay(log, span + 1, rounding)
    if (narrow.first is None) == (wide.first is None):
        return min(narrow, wide, key=lambda found: (not found.consistent, found.wrong)), None
    # The verdict depends on the width. Go by the log's own, if that is plausible.
    if span > 1 and (narrow.first is None or (long and narrow.consistent)):
        return narrow, span
    index = next(found.first[0] for found in (narrow, wide) if found.first)
    detail = f"whether update {index} is right depends on an action that the log never takes"
    raise Refusal("n_actions_needed", f"{detail}; give `n_actions`", "n_actions")


def _wrong_update(log: UpdateLog, index: int, working: Working) -> WrongUpdate:
    step = log.transitions[index]
    entry, old = f"Q({step.state}, {step.action})", _term(working.old)
    if step.terminated:
        target, numbers = "r", _term(step.reward)
    else:
        action = log.next_actions()[index]
        following = f"Q({step.next_state}, {'a′' if action is None else action})"
        if log.algorithm == "q_learning":
            following = f"max Q({step.next_state}, ·)"
        target = f"r + γ × {following}"
        numbers = f"{_term(step.reward)} + {_term(log.gamma)} × {_term(working.q_next)}"
    arithmetic = (
        f"{entry} + α × [{target} − {entry}] = "
        f"{old} + {_term(log.alpha)} × [{numbers} − {old}] = {working.result:.8g}"
    )
    return WrongUpdate(
        index, step.state, step.action, step.q, working.result, working.tolerance, arithmetic
    )


def _term(value: float) -> str:
    return f"({value:.8g})" if value < 0 else f"{value:.8g}"


def _accusation(wrong: WrongUpdate, causes: list[Cause]) -> str:
    finding = (
        f"Update {wrong.index} (counting from 0) is the first wrong one: "
        f"Q({wrong.state}, {wrong.action}) should be {wrong.expected:.8g}, not {wrong.q:.8g}."
    )
    if not causes:
        return (
            f"{finding} None of the known causes fits. Check that `alpha`, `gamma` and `initial_q` "
            "are the code's, that the log has every update from the first, and that `q` is the "
            "value after the update."
        )
    if len(causes) > 1:
        faults = "; or ".join(cause.fault for cause in causes)
        return f"{finding} Several causes fit: {faults}. A longer log may tell them apart."
    return f"{finding} Likely cause: {causes[0].fault}. {causes[0].mend}"


def _notes(log: UpdateLog, found: Findings, rounding: Rounding, assumed: int | None) -> list[str]:
    notes = []
    if assumed:
        notes.append(f"This takes the Q-table to have {assumed} actions; if not, give `n_actions`.")
    coarse = rounding.decimals == FEWEST_DECIMALS or not any(step.q for step in log.transitions)
    if found.first and log.decimals is None and coarse:
        notes.append("If the log is rounded more coarsely than it shows, give `decimals`.")
    if found.excused and log.decimals is None:
        notes.append(
            f"The log shows at most {rounding.decimals} decimals and {rounding.digits} significant "
            f"digits, so it was taken as rounded; {found.excused:,} of its updates pass only for "
            "that reason. If it is not rounded, give `decimals`: 15."
        )
    if found.first is None and found.consistent:
        faults = "; or ".join(rule.fault for rule in found.consistent.values())
        notes.append(f"This log would look the same if {faults}.")
    if found.suspects and not found.consistent:
        notes.append("No one cause gives every update in the log, so there may be a second bug.")
    return notes
