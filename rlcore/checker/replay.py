"""The replay of a log, which compares each update with the right rule and with the wrong ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats, Longs
from rlcore.checker.bugs import BUGS, NEXT_VALUES, Bug, Rule, Steps, best
from rlcore.checker.log import UpdateLog
from rlcore.checker.rounding import FLOAT32_STEP, FLOAT32_TINY, Rounding
from rlcore.checker.student_table import FirstTable, Storage, StudentTable
from rlcore.checker.trajectory import UNKNOWN, Trajectory
from rlcore.stopping import raise_if_stopped

Explanation = tuple[Bug, ...]  # One bug, or two bugs together.

_FIRST_CHUNK = 256  # Updates. Most wrong rules fail within these, and are not tried again.
_CHUNK_ENTRIES = 50_000


class Inputs(NamedTuple):
    """A chunk of updates, with each number's rounding error. All but `steps` are (updates, 1)."""

    steps: Steps
    old: Floats
    old_error: Floats
    reward: Floats
    reward_error: Floats
    alpha: Floats
    alpha_error: Floats
    q: Floats
    q_error: Floats
    may_be_terminal: Bools


class Worked(NamedTuple):
    """Updates as one rule computes them, with a column for each next value that it may use."""

    next_value: Floats
    result: Floats
    float32_error: Floats
    tolerance: Floats
    fits: Bools  # (updates,)


class Arithmetic(NamedTuple):
    """One update by the right rule."""

    old: float
    next_value: float
    result: float
    tolerance: float


@dataclass(frozen=True)
class Findings:
    """What one replay found."""

    wrong: Longs  # The indices of the wrong updates.
    excused: int  # The number of updates that are right only if the log was rounded.
    explanations: list[Explanation]  # Each one gives every update in the log.


class Replay:
    """A log, up to its first value that is not finite, with one assumption about its table."""

    def __init__(self, log: UpdateLog, path: Trajectory, first: FirstTable) -> None:
        self.log, self.path, self.first = log, path, first
        if log.decimals is None:
            self.rounding = Rounding.shown_by(path, first, log.gamma)
        else:
            self.rounding = Rounding(log.decimals)
        self.length = int(np.argmin(np.append(np.isfinite(path.q), False)))
        stated = path.stated_action
        self.next_action = np.where(stated == UNKNOWN, path.following_actions(), stated)
        self._right = Rule(NEXT_VALUES[log.algorithm])
        self._tables: dict[Storage, StudentTable] = {}
        self._action_numbers = np.array([a if type(a) is int else np.nan for a in first.actions])

    @np.errstate(all="ignore")  # A table that diverges overflows.
    def findings(self) -> Findings:
        wrong, excused = [np.empty(0, np.int64)], 0
        for updates in self._chunks():
            inputs = self._inputs(updates, "kept")
            worked = self._work_out(self._right, inputs)
            exact = (np.abs(inputs.q - worked.result) <= worked.float32_error).any(axis=1)
            wrong.append(updates[~worked.fits])
            excused += int(np.sum(worked.fits & ~exact))
        bugs = [bug for bug in BUGS if self.log.algorithm in bug.algorithms]
        explanations = self._that_give_every_update([(bug,) for bug in bugs])
        if sum(map(len, wrong)) and not explanations:
            pairs = [pair for pair in combinations(bugs, 2) if pair[0].part != pair[1].part]
            explanations = self._that_give_every_update(list(pairs))
        return Findings(np.concatenate(wrong), excused, explanations)

    @np.errstate(all="ignore")
    def arithmetic(self, update: int) -> Arithmetic:
        """One update by the right rule. Of several possible next values, it uses the best fit."""
        inputs = self._inputs(np.array([update]), "kept")
        worked = self._work_out(self._right, inputs)
        misses = np.abs(np.nan_to_num(inputs.q) - worked.result)[0]
        column = np.argsort(misses)[0]  # NaN sorts last.
        shown = (worked.next_value, worked.result, worked.tolerance)
        return Arithmetic(inputs.old.item(), *(values.item(0, column) for values in shown))

    def _that_give_every_update(self, explanations: list[Explanation]) -> list[Explanation]:
        candidates = [(bugs, rule) for bugs in explanations for rule in self._rules_with(bugs)]
        for updates in self._chunks():
            storages = {rule.storage for _, rule in candidates}
            inputs = {storage: self._inputs(updates, storage) for storage in storages}
            candidates = [
                (bugs, rule)
                for bugs, rule in candidates
                if self._work_out(rule, inputs[rule.storage]).fits.all()
            ]
        return [bugs for bugs in explanations if any(bugs is kept for kept, _ in candidates)]

    def _rules_with(self, bugs: Explanation) -> Iterator[Rule]:
        for forms in product(*(bug.forms for bug in bugs)):
            yield self._right._replace(**{b.part: f for b, f in zip(bugs, forms, strict=True)})

    def _chunks(self) -> Iterator[Longs]:
        most = max(_CHUNK_ENTRIES // len(self.first.actions), 1)
        start, size = 0, min(_FIRST_CHUNK, most)
        while start < self.length:
            raise_if_stopped()
            yield np.arange(start, min(start + size, self.length))
            start, size = start + size, most

    def _inputs(self, updates: Longs, storage: Storage) -> Inputs:
        path, error, column = self.path, self.rounding.error, updates[:, None]
        if storage not in self._tables:
            self._tables[storage] = StudentTable(path, self.first, storage)
        row, logged = self._tables[storage].rows(path.state[updates], updates)
        next_row, _ = self._tables[storage].rows(path.next_state[updates], updates)
        action, reward = path.action[column], path.reward[column]
        alpha, q = path.alpha[column], path.q[column]
        rates_rounded = path.has_own_rates[column]
        largest = best(np.abs(next_row))
        epsilon_error = rates_rounded * np.nan_to_num(error(path.epsilon[column]))
        next_error = error(largest)
        if self.log.algorithm == "expected_sarsa":  # Its terms can be much larger than their sum.
            next_error += 2 * largest * (epsilon_error + 4 * FLOAT32_STEP)
        steps = Steps(
            row,
            next_row,
            next_error,
            self._action_numbers,
            action,
            self.next_action[column],
            path.stated_action[column],
            path.terminated[column],
            path.truncated[column],
            path.epsilon[column],
        )
        old = np.take_along_axis(row, action, axis=1)
        # A first table that the log gives may be rounded too. A single first value is exact.
        old_rounded = np.take_along_axis(logged, action, 1) | (
            type(self.log.initial_q) is not float
        )
        return Inputs(
            steps,
            old,
            old_rounded * error(old),
            reward,
            error(reward),
            alpha,
            rates_rounded * error(alpha),
            q,
            error(q),
            path.may_be_terminal[column],
        )

    def _work_out(self, rule: Rule, inputs: Inputs) -> Worked:
        old, reward, alpha = inputs.old, inputs.reward, inputs.alpha
        gamma, stops = rule.discount(self.log.gamma), rule.stops(inputs.steps)
        value = np.where(stops, 0.0, rule.next_value(inputs.steps))
        if inputs.may_be_terminal.any():
            value = np.hstack([value, np.where(inputs.may_be_terminal, 0.0, np.nan)])
        result = rule.update(old, reward, gamma, value, alpha)

        # The update is linear, so each input's error reaches the result times that input's weight.
        old_weight = np.maximum(np.abs(rule.update(1, 0, gamma, 0, alpha)), 1)
        reward_weight = np.abs(rule.update(0, 1, gamma, 0, alpha))
        value_weight = np.abs(rule.update(0, 0, gamma, 1, alpha))
        size = old_weight * abs(old) + reward_weight * abs(reward) + value_weight * abs(value)
        float32_error = 8 * FLOAT32_STEP * size + FLOAT32_TINY
        error = (
            float32_error
            + old_weight * inputs.old_error
            + reward_weight * inputs.reward_error
            + value_weight * inputs.steps.next_error * ~stops
            + inputs.alpha_error * (abs(old) + abs(reward) + abs(value))
        )
        too_low = inputs.q + inputs.q_error < rule.store(result - error)
        too_high = inputs.q - inputs.q_error > rule.store(result + error)
        fits = np.asarray((~np.isnan(value + old) & ~too_low & ~too_high).any(axis=1))
        return Worked(value, result, float32_error, error + inputs.q_error, fits)
