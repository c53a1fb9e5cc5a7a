"""The one loop that runs every learner. It knows none of them by name.

In each round, every run takes one step. The step is divided into phases, and each phase is a short
loop over the runs. The runs do not depend on each other, so the processor works on several at once.
"""

from functools import cache
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from rlcore.algorithms.parts.agent import NO_ACTION
from rlcore.algorithms.parts.generator import USED, as_uniform, used_if
from rlcore.algorithms.parts.vectors import lowest_bit
from rlcore.arrays import Floats, Records
from rlcore.inlining import NoAliasCompiler
from rlcore.kernel import bare, bare_kernel, index
from rlcore.learning.lockstep.compiled_runs import RunType
from rlcore.learning.lockstep.course import Course, find_outcome
from rlcore.worlds.changes import must_restart
from rlcore.worlds.table import draw_start

Run = Any  # An instance of the learner's class, with the `LoopVariables` too.
Runs = Any  # `runs[k]` is the run in lane k.

RETURNS, LENGTHS, SUCCESSES, REGRETS = range(4)  # The series in the log.

# The column of a parameter that follows a schedule, and then the schedule's `Recurrence`.
SCHEDULE = np.dtype(
    [("column", "u8"), ("ratio", "f8"), ("step", "f8"), ("span", "i8"), ("end", "f8")]
)


class Setup(NamedTuple):
    """All that the loop needs, apart from the runs and the world."""

    lanes: int
    log: Floats  # (series, runs, episodes) receives each finished episode
    schedules: Records  # (schedules,) SCHEDULE
    total_steps: int  # 0 if the runs go by episodes.
    final_from: int  # After this many episodes, or steps, episodes count as the final ones.


def run_rounds(
    runs: Runs, setup: Setup, course: Course, regrets: Floats, step_limit: int, rounds: int
) -> int:
    """Step each run until it reaches its episode limit or `step_limit`, or for `rounds` rounds.

    `regrets` has an entry for each state and action, or is empty. Returns the rounds not used.
    """
    active = setup.lanes
    while rounds > 0:
        active, room = _gather_active(runs, active, step_limit)
        if active == 0:
            break
        active = 1 if runs[0]._alone else active
        starting = 0  # A set of lanes.
        for k in range(active):
            starting |= int(_needs_a_start(runs[k], course)) << k
        paused, room = False, min(room, rounds)
        while room > 0 and not paused:
            room, rounds = room - 1, rounds - 1
            while starting:
                _start(runs[lowest_bit(starting)], course)
                starting &= starting - 1
            starting = ended = _step_all(runs, active, setup, course, regrets)
            while ended:
                k = lowest_bit(ended)
                ended &= ended - 1
                paused |= _end_episode(runs[k], setup, course)
            for k in range(active if setup.total_steps else 0):
                _follow_schedules(runs[k], setup, runs[k].steps)
    _restore_order(runs, setup)
    return rounds


@bare
def _step_all(runs: Runs, active: int, setup: Setup, course: Course, regrets: Floats) -> int:
    """Take one step in each of the first `active` lanes. Returns those whose episodes ended."""
    for k in range(active):
        runs[k]._look_at(runs[k]._state)
    for k in range(0 if runs[0]._acts_in_vectors else active):
        runs[k]._refill()
    for k in range(active):
        run = runs[k]
        run._action = run._choose_in_vectors() if run._acts_in_vectors else run._choose(run._state)
        run._outcome = run._state * run.n_actions + run._action
    for k in range(active if len(regrets) else 0):
        runs[k]._regret += regrets[runs[k]._outcome]
    for k in range(active if runs[0]._counts_visits else 0):
        runs[k]._before_update(runs[k]._state, runs[k]._action)
    if course.draws.width != 1:
        _draw_outcomes(runs, active, course)
    for k in range(active):
        run, outcome = runs[k], runs[k]._outcome
        r, s2 = course.reward[outcome], index(course.next_state[outcome])
        terminal = course.terminated[outcome]
        run._reward, run._next_state, run._terminal = r, s2, terminal
        run.update(run._state, run._action, r, s2, terminal)
    ended = 0
    for k in range(active):
        run = runs[k]
        run._state = run._next_state
        run._return += run._reward
        run.t += 1
        run.steps += 1
        ended |= (
            int(run._terminal | (run.t == run.max_steps) | (run.steps == setup.total_steps)) << k
        )
    return ended


@bare
def _draw_outcomes(runs: Runs, active: int, course: Course) -> None:
    """Replace the row in each run's `_outcome` by one of the row's outcomes."""
    draws, offsets = course.draws, course.table.offsets
    low, middle, high = draws.common
    for k in range(active):
        run = runs[k]
        run._refill()
        run._uniform, run._bits_used = as_uniform(run._bits), USED
        u = run._uniform
        run._place_in_row = int(low <= u) + int(middle <= u) + int(high <= u)
        run._outcome = (
            run._outcome * draws.width + run._place_in_row if draws.width else run._outcome
        )
    for k in range(0 if draws.width else active):
        run = runs[k]
        first = offsets[run._outcome]
        count = offsets[run._outcome + 1] - first
        run._bits_used = used_if(count > 1)  # A single outcome does not use the random number.
        if len(draws.thresholds):
            run._outcome = find_outcome(draws, index(first), count, run._uniform)
        else:
            run._outcome = first + min(run._place_in_row, count - 1)


@bare
def _needs_a_start(run: Run, course: Course) -> bool:
    return not run._running or must_restart(course.table.offsets, run.n_actions, run._state)


@bare
def _start(run: Run, course: Course) -> None:
    """Begin an episode, or move an agent that a change of the world has left inside a wall."""
    table = course.table
    run._state, run._next_action = table.starts[0], NO_ACTION
    if len(table.starts) > 1:
        run._state = draw_start(table.starts, table.start_cumulative, run.random())
    if not run._running:
        run._running, run.t = True, 0
        run.start_episode(run._state)


@bare
def _end_episode(run: Run, setup: Setup, course: Course) -> bool:
    """Tell the learner, and log the episode. Returns whether the run must now pause."""
    run.end_episode(run._state, run._terminal)
    run._running = False
    if not (run._terminal | (run.t == run.max_steps)):
        return True  # The run's last step cut the episode short, so it does not count.
    log, place = setup.log, index(run.episode - run._logged_from)
    success = run._terminal & course.table.goal[run._state]
    log[RETURNS, run._slot, place] = run._return
    log[LENGTHS, run._slot, place] = run.t
    log[SUCCESSES, run._slot, place] = success
    if len(log) > REGRETS:
        log[REGRETS, run._slot, place] = run._regret
        run._total_regret += run._regret
        run._regret = 0.0
    run.episode += 1
    if (run.steps if setup.total_steps else run.episode) > setup.final_from:
        run._final_episodes += 1
        run._final_return += run._return
        run._final_length += run.t
        run._final_successes += success
    run._total_return += run._return
    run._return = 0.0
    if not setup.total_steps:
        _follow_schedules(run, setup, run.episode)
    return bool(run.episode == run._episode_limit)


@bare
def _follow_schedules(run: Run, setup: Setup, ticks: int) -> None:
    for i in range(len(setup.schedules)):
        schedule = setup.schedules[i]
        following = run._cells[schedule["column"]] * schedule["ratio"] + schedule["step"]
        run._cells[schedule["column"]] = following if ticks < schedule["span"] else schedule["end"]


@bare
def _gather_active(runs: Runs, active: int, step_limit: int) -> tuple[int, int]:
    """Move the runs that may go on into the first lanes. Returns their number and spare steps."""
    lane, room = 0, step_limit
    while lane < active:
        run = runs[lane]
        if run.episode < run._episode_limit and run.steps < step_limit:
            lane, room = lane + 1, min(room, step_limit - run.steps)
        else:
            active -= 1
            _swap(runs[lane], runs[active])
    return active, room


@bare
def _restore_order(runs: Runs, setup: Setup) -> None:
    for lane in range(setup.lanes):
        while runs[lane]._slot != lane:
            _swap(runs[lane], runs[runs[lane]._slot])


@bare
def _swap(one: Run, other: Run) -> None:
    for column in range(len(one._cells)):
        one._cells[column], other._cells[column] = other._cells[column], one._cells[column]


def write_policies(runs: Runs, probabilities: Floats) -> None:
    """Fill in the (runs, states, actions) probabilities of each run's own final policy."""
    for k in range(len(probabilities)):
        for s in range(probabilities.shape[1]):
            runs[k].final_policy(s, probabilities[k, s])


@cache
def compiled_for(runs: RunType, function: Any) -> Any:
    """Compile `function` for one learner. Only built-in learners are cached on disk."""
    code, own = runs.code, FunctionType(function.__code__, globals())
    own.__qualname__ = f"{function.__name__}.{runs.name[4:-1]}"
    vars(own)["also_depends_on"] = [code.__module__]
    return bare_kernel(own, cache=not code._users_own, pipeline_class=NoAliasCompiler)
