"""The replay of a log, which holds each update against the right rule and the wrong ones.

The table is filled with the student's own values, never with recomputed ones. So each update is
judged alone: rounding cannot pile up, and one wrong update does not make the later ones wrong.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from rlcore.checker.log import Transition, UpdateLog
from rlcore.checker.rounding import FLOAT32_STEP, FLOAT32_TINY, Rounding
from rlcore.checker.rules import Bug, Rule, bugs


class Working(NamedTuple):
    """One update, as one rule computes it."""

    old: float
    q_next: float
    result: float
    miss: float  # how far the logged value is from `result`
    float32_error: float
    rounding_error: float

    @property
    def tolerance(self) -> float:
        return self.float32_error + self.rounding_error

    @property
    def fits(self) -> bool:
        return self.miss <= self.tolerance


@dataclass
class Findings:
    """What one replay found."""

    consistent: dict[Bug, Rule]  # the bugs that would have given every update in the log
    wrong: int = 0
    excused: int = 0  # updates that are right only if the log was rounded
    first: tuple[int, Working] | None = None
    suspects: dict[Bug, Rule] = field(default_factory=dict)  # those that give the first wrong one


class StudentTable:
    """The student's Q-table, holding only the entries that the log has written."""

    def __init__(self, log: UpdateLog, n_actions: int, rounding: Rounding) -> None:
        self.log = log
        self.n_actions = n_actions
        self.rounding = rounding
        self.rows: dict[int, dict[int, float]] = {}

    def write(self, step: Transition) -> None:
        self.rows.setdefault(step.state, {})[step.action] = step.q

    def work_out(self, rule: Rule, step: Transition, next_action: int | None) -> Working:
        """The update by this rule. If the next action is unknown, the one that fits best counts."""
        return min(self._workings(rule, step, next_action), key=lambda working: working.miss)

    def _workings(self, rule: Rule, step: Transition, next_action: int | None) -> Iterator[Working]:
        alpha, gamma, error = self.log.alpha, self.log.gamma, self.rounding.error
        here = self.rows.get(step.state, {})
        old = here.get(step.action, self.log.initial_q)
        known_error = error(step.q) + alpha * error(step.reward)
        if step.action in here:
            known_error += error(old)
        for q_next in self._next_values(rule, step, next_action):
            result = rule.update(old, step.reward, q_next, alpha, gamma)
            size = abs(old) + alpha * (abs(step.reward) + abs(q_next))
            float32_error = 8 * FLOAT32_STEP * size + FLOAT32_TINY
            rounding_error = known_error + alpha * error(q_next)
            yield Working(old, q_next, result, abs(step.q - result), float32_error, rounding_error)

    def _next_values(self, rule: Rule, step: Transition, action: int | None) -> Collection[float]:
        if rule.stops(step.terminated, step.truncated):
            return [0.0]
        row = self.rows.get(step.next_state if rule.looks_ahead else step.state, {})
        if not rule.greedy and action is not None:
            return [row.get(action, self.log.initial_q)]
        values = list(row.values())
        if len(row) < self.n_actions:
            values.append(self.log.initial_q)
        return [max(values)] if rule.greedy else values


def replay(log: UpdateLog, n_actions: int, rounding: Rounding) -> Findings:
    """Go through the log once."""
    right = Rule(greedy=log.algorithm == "q_learning")
    table = StudentTable(log, n_actions, rounding)
    found = Findings(consistent=bugs(right.greedy))

    def fitting(rules: dict[Bug, Rule], step: Transition, action: int | None) -> dict[Bug, Rule]:
        return {bug: rule for bug, rule in rules.items() if table.work_out(rule, step, action).fits}

    for index, (step, action) in enumerate(zip(log.transitions, log.next_actions(), strict=True)):
        working = table.work_out(right, step, action)
        if working.fits:
            found.excused += working.miss > working.float32_error
        else:
            found.wrong += 1
            if found.first is None:
                found.first = index, working
                found.suspects = fitting(bugs(right.greedy), step, action)
        found.consistent = fitting(found.consistent, step, action)
        table.write(step)
    return found
