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
from rlcore.arrays import Floats, Longs, Records
from rlcore.kernel import bare, bare_kernel, index
from rlcore.kernel.inlining import NoAliasCompiler
from rlcore.learning.lockstep.compiled_runs import RunType
from rlcore.learning.lockstep.course import Course, find_outcome
from rlcore.learning.lockstep.eights import rank_eight
from rlcore.learning.lockstep.stops import Copies
from rlcore.worlds.changes import must_restart
from rlcore.worlds.table import draw_start

Run = Any  # An instance of the learner's class, with the `LoopVariables` too.
Runs = Any  # `runs[k]` is the run in lane k.

# The column of a parameter that follows a schedule, and then the schedule's `Recurrence`.
SCHEDULE = np.dtype(
    [("column", "u8"), ("ratio", "f8"), ("step", "f8"), ("span", "i8"), ("end", "f8")]
)


class Setup(NamedTuple):
    """All that the loop needs, apart from the runs and the world."""

    lanes: int
    saved: Floats  # (runs, columns) the cells of each run, while it is not in a lane
    log: Records  # (runs, episodes) receives the record of each finished episode
    regret_log: Floats  # (runs, episodes), or empty if regrets are not measured
    schedules: Records  # (schedules,) SCHEDULE
    total_steps: int  # 0 if the runs go by episodes.
    final_from: int  # After this many episodes, or steps, episodes count as the final ones.


def run_to_stops(
    runs: Runs,
    setup: Setup,
    course: Course,
    regrets: Floats,
    stops: Longs,
    before: Longs,
    copies: Copies,
    step_limit: int,
    rounds: int,
) -> tuple[int, int]:
    """Take all the runs to each stop in turn, and copy them there.

    It ends early after `rounds` rounds, or if a run is held up by `step_limit` or by a full log.
    Returns how many stops all the runs have reached, and the rounds not used. `regrets` has an
    entry for each state and action, or is empty. `stops` and `before` are those of a `Stops`.
    """
    for reached in range(len(stops)):
        stop, active, waiting, arrived = stops[reached], 0, 0, 0
        limit = min(stop, step_limit) if setup.total_steps else step_limit
        while True:
            # Keep the lanes filled with runs that can go on, and save the others.
            lane, room = 0, rounds
            while lane < active or (lane < setup.lanes and waiting < len(setup.saved)):
                run, is_new = runs[lane], lane == active
                if is_new:
                    _copy(setup.saved[waiting], run._cells)
                    run._episode_limit = _episode_limit(run, setup, stop)
                    active, waiting = active + 1, waiting + 1
                if rounds and run.episode < run._episode_limit and run.steps < limit:
                    if is_new and must_restart(course.table.offsets, run.n_actions, run._state):
                        run._placed = False
                    lane, room = lane + 1, min(room, limit - run.steps)
                    continue
                _copy(run._cells, setup.saved[run._slot])
                if (run.steps if setup.total_steps else run.episode) == stop:
                    arrived += 1
                    _copy_run(run, copies, before, reached)
                active -= 1
                _copy(runs[active]._cells, run._cells)
            if active == 0:
                break
            rounds -= _run_rounds(runs, active, setup, course, regrets, room)
        if arrived < len(setup.saved):
            return reached, rounds
    return len(stops), rounds


@bare
def _run_rounds(
    runs: Runs, active: int, setup: Setup, course: Course, regrets: Floats, most: int
) -> int:
    """Step the first `active` lanes until a run must pause. Returns the number of rounds."""
    active, starting = 1 if runs[0]._alone else active, 0  # `starting` is a set of lanes.
    for k in range(active):
        starting |= int(not runs[k]._placed) << k
    rounds, paused = 0, False
    while rounds < most and not paused:
        while starting:
            _start(runs[lowest_bit(starting)], course)
            starting &= starting - 1
        starting = ended = _step_all(runs, active, setup, course, regrets)
        while ended:
            paused |= _end_episode(runs[lowest_bit(ended)], setup, course)
            ended &= ended - 1
        for k in range(active if setup.total_steps else 0):
            _follow_schedules(runs[k], setup, runs[k].steps)
        rounds += 1
    return rounds


@bare
def _step_all(runs: Runs, active: int, setup: Setup, course: Course, regrets: Floats) -> int:
    """Take one step in each of the first `active` lanes. Returns those whose episodes ended."""
    has_four_actions = runs[0].n_actions == 4 and not runs[0].restricted
    eights = active // 8 if runs[0]._acts_from_sets and has_four_actions else 0
    for k in range(eights):
        rank_eight(runs[8 * k])
    for k in range(8 * eights, active):
        runs[k]._look_at(runs[k]._state)
    for k in range(0 if runs[0]._acts_from_sets else active):
        runs[k]._refill()
    for k in range(active):
        run = runs[k]
        run._action = run._choose_from_sets() if run._acts_from_sets else run._choose(run._state)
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
        s, a = run._state, run._action
        run._note_choice(s)
        run.update(s, a, r, s2, terminal)
        run._reward, run._state, run._terminal = r, s2, terminal
    ended = 0
    for k in range(active):
        run = runs[k]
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
        run._outcome = run._outcome * max(draws.width, 1) + min(run._place_in_row, draws.width)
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
def _start(run: Run, course: Course) -> None:
    """Begin an episode, or move an agent that a change of the world has left inside a wall."""
    table = course.table
    run._state, run._next_action, run._placed = table.starts[0], NO_ACTION, True
    if len(table.starts) > 1:
        run._state = draw_start(table.starts, table.start_cumulative, run.random())
    if not run._running:
        run._running, run.t = True, 0
        run.start_episode(run._state)


@bare
def _end_episode(run: Run, setup: Setup, course: Course) -> bool:
    """Tell the learner, and log the episode. Returns whether the run must now pause."""
    run.end_episode(run._state, run._terminal)
    run._running = run._placed = False
    if not (run._terminal | (run.t == run.max_steps)):
        return True  # The run's last step cut the episode short, so it does not count.
    place = index(run.episode - run._logged_from)
    record, success = setup.log[run._slot, place], run._terminal & course.table.goal[run._state]
    record["returns"], record["lengths"], record["successes"] = run._return, run.t, success
    if setup.regret_log.size:
        setup.regret_log[run._slot, place] = run._regret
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
def _episode_limit(run: Run, setup: Setup, stop: int) -> int:
    log_is_full = index(run._logged_from + setup.log.shape[1])
    return log_is_full if setup.total_steps else min(log_is_full, stop)


@bare
def _copy(source: Floats, target: Floats) -> None:
    for place in range(len(target)):
        target[place] = source[place]


@bare
def _copy_run(run: Run, copies: Copies, before: Longs, stop: int) -> None:
    """Copy as much of the run as this stop needs."""
    copy = before[stop, 0] + run._slot
    if copy < before[stop + 1, 0]:
        _copy(run._cells, copies.cells[copy - before[0, 0]])
    copy = before[stop, 1] + run._slot
    if copy >= before[stop + 1, 1]:
        return
    _copy(run._estimates, copies.estimates[copy - before[0, 1]])
    for s in range(copies.probabilities.shape[1]):
        row = copies.probabilities[copy - before[0, 1], s]
        for a in range(len(row)):
            row[a] = 0.0
        run.final_policy(s, row)


@cache
def compiled_for(runs: RunType) -> Any:
    """Compile the loop for one learner. Only built-in learners are cached on disk."""
    code, own = runs.code, FunctionType(run_to_stops.__code__, globals())
    own.__qualname__ = f"{own.__name__}.{runs.name[4:-1]}"
    vars(own)["also_depends_on"] = [code.__module__]
    return bare_kernel(own, cache=not code._users_own, pipeline_class=NoAliasCompiler)
