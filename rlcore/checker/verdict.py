"""The update checker: are a student's updates right, and if not, what is the bug?"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rlcore.arrays import Longs
from rlcore.checker.bugs import DRAWS_TWICE, STALE_STATE, Bug
from rlcore.checker.log import ActionName, StateName, UpdateLog
from rlcore.checker.replay import Explanation, Findings, Replay
from rlcore.checker.rounding import FEWEST_DECIMALS
from rlcore.checker.student_table import given_table, uniform_table
from rlcore.checker.trajectory import UNKNOWN, Trajectory
from rlcore.refusal import Refusal
from rlcore.view import View

__all__ = ["Cause", "UpdateLog", "Verdict", "WrongUpdate", "check_updates"]

_LONG_LOG = 100  # In this many updates, an agent almost surely takes every action that it has.
_BEYOND_CHANCE = 20  # With this many wrong updates, a second draw cannot imitate another bug.
_MOST_LISTED = 4  # A message lists this many alternatives.


@dataclass(frozen=True)
class WrongUpdate(View):
    index: int
    """Its position in `transitions`, from 0."""
    state: StateName
    action: ActionName
    q: float | None
    """What the log says, or `null` if that is not finite."""
    expected: float | None
    tolerance: float | None
    """The largest difference that float32 and rounding could explain."""
    arithmetic: str


@dataclass(frozen=True)
class Cause(View):
    code: str
    fault: str
    mend: str
    """How to fix it."""
    explains_all: bool
    """True if this bug alone gives the whole log, and false if it does so with another cause."""


@dataclass(frozen=True)
class Verdict(View):
    right: bool
    message: str
    updates: int
    wrong_updates: int
    first_wrong: WrongUpdate | None
    diverged_at: int | None
    """The first update whose `q` is NaN or infinite. Later updates are not checked."""
    causes: list[Cause]
    """The known bugs that give the whole log: one, several or none."""
    untested: list[str]
    """For a right log, the bugs that would have given the same numbers."""
    notes: list[str]


class _PathFault(NamedTuple):
    """A bug that shows in the order of the rows, whatever their arithmetic."""

    bug: Bug
    updates: Longs
    evidence: str


def check_updates(log: UpdateLog) -> Verdict:
    """Judge each update, given the values that the student's table held before it."""
    path = Trajectory.of(log)
    replay, found, assumed_width = _replay_at_the_likely_width(log, path)
    diverged = [replay.length] if replay.length < len(path.q) else []
    fault = _path_fault(log, path)
    wrong = np.union1d(found.wrong, [*diverged, *(fault.updates if fault else [])])
    explanations = _explanations(found, fault)
    named = {bug.code: bug for bugs in explanations for bug in bugs}
    untested = [bug for bug, *_ in found.explanations if bug is not DRAWS_TWICE and not len(wrong)]
    return Verdict(
        right=not len(wrong),
        message=_message(replay, found, fault, explanations),
        updates=len(path.q),
        wrong_updates=len(wrong),
        first_wrong=_wrong_update(replay, int(wrong[0])) if len(wrong) else None,
        diverged_at=diverged[0] if diverged else None,
        causes=[Cause(b.code, b.fault, b.fix, (b,) in explanations) for b in named.values()],
        untested=[bug.code for bug in untested],
        notes=_notes(replay, found, fault, untested, assumed_width),
    )


def _replay_at_the_likely_width(
    log: UpdateLog, path: Trajectory
) -> tuple[Replay, Findings, int | None]:
    """The replay, its findings, and the table's width if the findings depend on a guess at it.

    The width matters because an action that is never taken keeps its first value, and that value
    may be the max of its state.
    """

    def replayed(width: int) -> tuple[Replay, Findings]:
        if isinstance(log.initial_q, float):
            replay = Replay(log, path, uniform_table(path, log.initial_q, width))
        else:
            replay = Replay(log, path, given_table(log, path))
        return replay, replay.findings()

    if log.n_actions is not None or not isinstance(log.initial_q, float):
        return *replayed(log.n_actions or 0), None
    lowest, highest, span = path.actions[0], path.actions[-1], len(path.actions)
    if isinstance(lowest, int) and isinstance(highest, int):
        span = highest - lowest + 1  # R, Julia and MATLAB count from 1.
    narrow, long = replayed(span), len(path.q) >= _LONG_LOG
    narrow_is_right = not len(narrow[1].wrong)
    if span > len(path.actions) or (long and narrow_is_right):
        return *narrow, None
    wide = replayed(span + 1)
    if narrow_is_right == (not len(wide[1].wrong)):
        return *min(narrow, wide, key=lambda tried: _implausibility(tried[1])), None
    # The verdict depends on the width. Use the log's own width, if that is plausible.
    if span > 1 and (narrow_is_right or (long and _implausibility(narrow[1])[0] == 1)):
        return *narrow, span
    index = (wide if narrow_is_right else narrow)[1].wrong[0]
    detail = f"whether update {index} is right depends on an action that the log never takes"
    raise Refusal("n_actions_needed", f"{detail}; give `n_actions`", "n_actions")


def _implausibility(found: Findings) -> tuple[int, int]:
    """How many bugs it takes to explain the log, and then how many updates are wrong."""
    return min(map(len, found.explanations), default=3), len(found.wrong)


def _path_fault(log: UpdateLog, path: Trajectory) -> _PathFault | None:
    rows = log.transitions
    if len(updates := path.updates_in_a_stale_state()):
        index = updates[0]
        evidence = (
            f"Update {index} (counting from 0) is for state {rows[index].state}, but the last "
            f"row's next state is {rows[index - 1].next_state}, and no episode ended there."
        )
        return _PathFault(STALE_STATE, updates, evidence)
    if log.algorithm == "sarsa" and len(updates := path.updates_with_an_action_not_taken()):
        index = updates[0]
        evidence = (
            f"Update {index} (counting from 0) has the next action {rows[index].next_action} in "
            f"its target, but the agent then took action {rows[index + 1].action}."
        )
        return _PathFault(DRAWS_TWICE, updates, evidence)
    return None


def _explanations(found: Findings, fault: _PathFault | None) -> list[Explanation]:
    """The explanations that fit both the logged numbers and the order of the rows."""
    explanations = found.explanations if len(found.wrong) else []
    # A second draw can give any value in the next row, so it also fits the bugs that pick one.
    exact = [bugs for bugs in explanations if DRAWS_TWICE not in bugs]
    if exact and len(found.wrong) >= _BEYOND_CHANCE:
        explanations = exact
    if fault is None:
        return explanations
    if not len(found.wrong):
        return [(fault.bug,)]
    return [bugs if fault.bug in bugs else (fault.bug, *bugs) for bugs in explanations]


def _wrong_update(replay: Replay, index: int) -> WrongUpdate:
    log, path, worked = replay.log, replay.path, replay.arithmetic(index)
    step = log.transitions[index]
    entry, old = f"Q({step.state}, {step.action})", _term(worked.old)
    target, numbers = "r", _term(step.reward)
    if not path.terminated[index]:
        action = replay.next_action[index]
        next_value = {
            "q_learning": f"max Q({step.next_state}, ·)",
            "sarsa": f"Q({step.next_state}, {'a′' if action == UNKNOWN else path.actions[action]})",
            "expected_sarsa": f"Σ π(a′) × Q({step.next_state}, a′)",
        }[log.algorithm]
        target += f" + γ × {next_value}"
        numbers += f" + {_term(log.gamma)} × {_term(worked.next_value)}"
    arithmetic = (
        f"{entry} + α × [{target} − {entry}] = "
        f"{old} + {_term(path.alpha[index])} × [{numbers} − {old}] = {worked.result:.8g}"
    )
    return WrongUpdate(
        index, step.state, step.action, step.q, worked.result, worked.tolerance, arithmetic
    )


def _term(value: float) -> str:
    return f"({value:.8g})" if value < 0 else f"{value:.8g}"


def _message(
    replay: Replay, found: Findings, fault: _PathFault | None, explanations: list[Explanation]
) -> str:
    sentences = [fault.evidence] if fault else []
    if replay.length < len(replay.path.q):
        sentences.append(
            f"The table diverged: update {replay.length} (counting from 0) stored a value that is "
            "NaN or infinite."
        )
    if len(found.wrong):
        wrong = _wrong_update(replay, int(found.wrong[0]))
        which = "with wrong arithmetic" if fault else "wrong one"
        sentences.append(
            f"Update {wrong.index} (counting from 0) is the first {which}: "
            f"Q({wrong.state}, {wrong.action}) should be {wrong.expected:.8g}, not {wrong.q:.8g}."
        )
    if len(explanations) == 1:
        label = "Likely cause" if len(explanations[0]) == 1 else "Likely causes"
        fixes = dict.fromkeys(bug.fix for bug in explanations[0])
        sentences += [f"{label}: {_either(explanations)}.", *fixes]
    elif explanations:
        sentences.append(
            f"Several causes fit: {_either(explanations)}. A longer log may tell them apart."
        )
    elif len(found.wrong):
        sentences.append(
            "None of the known causes gives the whole log. Check that `alpha`, `gamma` and "
            "`initial_q` are those of your code, that the log has every update from the first, "
            "and that `q` is the value after the update."
        )
    elif sentences:
        sentences.append(
            "No earlier update is wrong. Look for a division by zero, or for a NaN or an "
            "infinity in the first table. In JavaScript, arithmetic on `undefined` gives NaN, and "
            "so does `Math.max(row)` without `...`."
        )
    return " ".join(sentences) or "Every update is right."


def _either(explanations: list[Explanation]) -> str:
    listed = [", and ".join(bug.fault for bug in bugs) for bugs in explanations[:_MOST_LISTED]]
    others = len(explanations) - len(listed)
    return "; or ".join(listed) + (f" (and {others} more)" if others else "")


def _notes(
    replay: Replay,
    found: Findings,
    fault: _PathFault | None,
    untested: list[Bug],
    assumed_width: int | None,
) -> list[str]:
    notes, rounding, inferred = [], replay.rounding, replay.log.decimals is None
    if assumed_width:
        notes.append(
            f"The Q-table was assumed to have {assumed_width} actions. If not, give `n_actions`."
        )
    coarse = rounding.decimals == FEWEST_DECIMALS or not replay.path.q.any()
    if len(found.wrong) and inferred and coarse:
        notes.append("If `q` was rounded to 0 or 1 decimals, give `decimals`.")
    if found.excused and inferred:
        notes.append(
            f"The log shows at most {rounding.decimals} decimals and {rounding.digits} significant "
            f"digits, so it was taken as rounded; {found.excused:,} of its updates pass only for "
            "that reason. If it is not rounded, give `decimals`: 15."
        )
    if len(jumps := replay.path.jumps()) and not (fault and fault.bug is STALE_STATE):
        notes.append(
            f"In {len(jumps):,} of the updates (first in update {jumps[0]}), the state is not the "
            "last row's next state. That is right for a replay buffer or for planning. Otherwise, "
            "check that the code advances the state and that the log marks the end of each episode."
        )
    if untested:
        notes.append(f"This log would look the same if {_either([(b,) for b in untested])}.")
    return notes
