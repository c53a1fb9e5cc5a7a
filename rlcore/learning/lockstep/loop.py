"""The one loop that runs every learner. It knows none of them by name.

Up to 64 runs take each step together, each in its own lane. The step is divided into phases, and
each phase is a short loop over the lanes. The runs do not depend on each other, so the processor
works on several at once.
"""

from typing import Any, NamedTuple

import numpy as np

from rlcore.arrays import Floats, Longs, Records
from rlcore.generator import USED, as_uniform, used_if
from rlcore.kernel import bare, index
from rlcore.kernel.lanes import first_lane, stop_if_asked
from rlcore.learning.lockstep.run_state import NO_ACTION, RunState
from rlcore.learning.lockstep.step_table import StepTable, find_outcome
from rlcore.learning.lockstep.stops import Copies
from rlcore.worlds.changes import must_restart
from rlcore.worlds.table import draw_start

Runs = Any  # `runs[k]` is the `RunState` of the run in lane k.

# The column of a parameter that follows a schedule, and then the schedule's `Recurrence`.
SCHEDULE = np.dtype(
    [("column", "u8"), ("ratio", "f8"), ("step", "f8"), ("span", "i8"), ("end", "f8")]
)


class Setup(NamedTuple):
    """All that the loop needs, apart from the runs and the world."""

    lanes: int
    saved: Floats  # (runs, columns) the cells of each run, while it is not in a lane
    tables: Longs  # (runs, words) the tables of each run
    log: Records  # (runs, episodes) receives the record of each finished episode
    # (2, runs, episodes) each one's regret and share of optimal actions, or empty if not measured
    regret_log: Floats
    schedules: Records  # (schedules,) SCHEDULE
    total_steps: int  # 0 if the runs go by episodes.
    final_from: int  # After this many episodes, or steps, episodes count as the final ones.


def run_to_stops(
    runs: Runs,
    setup: Setup,
    world: StepTable,
    regrets: Floats,
    stops: Longs,
    before: Longs,
    copies: Copies,
    step_limit: int,
    steps: int,
) -> tuple[int, int]:
    """Take all the runs to each stop in turn, and copy them there.

    It ends early after `steps` steps of each lane, or if a run is held up by `step_limit` or by a
    full log. Returns how many stops all the runs have reached, and the steps not used. `regrets`
    has an entry for each state and action, or is empty. `stops` and `before` are a `Stops`'s.
    """
    for reached in range(len(stops)):
        stop, active, waiting, arrived = stops[reached], 0, 0, 0
        limit = min(stop, step_limit) if setup.total_steps else step_limit
        while True:
            # Keep the lanes filled with runs that can go on, and save the others.
            lane, room = 0, steps
            while lane < active or (lane < setup.lanes and waiting < len(setup.saved)):
                run, is_new = runs[lane], lane == active
                if is_new:
                    _copy(setup.saved[waiting], run.cells)
                    run.episode_limit = _episode_limit(run, setup, stop)
                    active, waiting = active + 1, waiting + 1
                if steps and run.agent.episode < run.episode_limit and run.agent.steps < limit:
                    here = run.first_state + run.state
                    if is_new and must_restart(world.table.offsets, run.agent.n_actions, here):
                        run.placed = False
                    lane, room = lane + 1, min(room, limit - run.agent.steps)
                    continue
                _copy(run.cells, setup.saved[run.slot])
                if (run.agent.steps if setup.total_steps else run.agent.episode) == stop:
                    arrived += 1
                    _copy_run(run, setup, copies, before, reached)
                active -= 1
                _copy(runs[active].cells, run.cells)
            if active == 0:
                break
            steps -= _take_steps(runs, active, setup, world, regrets, room)
        if arrived < len(setup.saved):
            return reached, steps
    return len(stops), steps


@bare
def _take_steps(
    runs: Runs, active: int, setup: Setup, world: StepTable, regrets: Floats, most: int
) -> int:
    """Step the first `active` lanes until a run must pause. Returns the number of steps."""
    active, starting = 1 if runs[0].has_one_lane else active, 0  # `starting` is a set of lanes.
    for k in range(active):
        starting |= int(not runs[k].placed) << k
    steps, paused = 0, False
    while steps < most and not paused:
        while starting:
            stop_if_asked(runs[0])  # A learner may plan for long before each episode.
            _start(runs[first_lane(starting)], world)
            starting &= starting - 1
        starting = ended = _step_all(runs, active, setup, world, regrets)
        while ended:
            paused |= _end_episode(runs[first_lane(ended)], setup, world)
            ended &= ended - 1
        for k in range(active if setup.total_steps else 0):
            _follow_schedules(runs[k], setup, runs[k].agent.steps)
        steps += 1
    return steps


@bare
def _step_all(runs: Runs, active: int, setup: Setup, world: StepTable, regrets: Floats) -> int:
    """Take one step in each of the first `active` lanes. Returns those whose episodes ended."""
    for k in range(active):
        runs[k].look()
    for k in range(0 if runs[0].has_one_lane else active):
        runs[k].advance(runs[k].used)
    for k in range(active):
        run = runs[k]
        run.action = run.choose()
        run.outcome = (run.first_state + run.state) * run.agent.n_actions + run.action
    for k in range(active if len(regrets) else 0):
        regret = regrets[runs[k].outcome]
        runs[k].episode_regret += regret
        runs[k].optimal_steps += regret == 0
    for k in range(active if runs[0].counts_visits else 0):
        runs[k].count_visit()
    if world.draws.width != 1:
        _draw_outcomes(runs, active, world)
    for k in range(active if world.noise else 0):
        runs[k].noise = world.noise * runs[k].normal()
    for k in range(active):
        outcome = runs[k].outcome
        s2 = index(world.next_state[outcome])
        runs[k].read_ahead(world.reward[outcome], s2, world.terminated[outcome])
    for k in range(active):
        run, outcome = runs[k], runs[k].outcome
        r, s2 = world.reward[outcome], index(world.next_state[outcome])
        r, terminal = r + run.noise if world.noise else r, world.terminated[outcome]
        s, a = run.state, run.action
        run.before_update()
        run.agent.update(s, a, r, s2, terminal)
        run.reward, run.state, run.terminal = r, s2, terminal
    ended = 0
    for k in range(active):
        run = runs[k]
        run.episode_return += run.reward
        run.agent.t += 1
        run.agent.steps += 1
        cut_short = (run.agent.t == run.agent.max_steps) | (run.agent.steps == setup.total_steps)
        ended |= int(run.terminal | cut_short) << k
    return ended


@bare
def _draw_outcomes(runs: Runs, active: int, world: StepTable) -> None:
    """Replace the row in each run's `outcome` by one of the row's outcomes."""
    draws, offsets = world.draws, world.table.offsets
    low, middle, high = draws.common
    for k in range(active):
        run = runs[k]
        run.advance(run.used)
        run.outcome_uniform, run.used = as_uniform(run.bits), USED
        u = run.outcome_uniform
        run.place_in_row = int(low <= u) + int(middle <= u) + int(high <= u)
        run.outcome = run.outcome * max(draws.width, 1) + min(run.place_in_row, draws.width)
    for k in range(0 if draws.width else active):
        run = runs[k]
        first = offsets[run.outcome]
        count = offsets[run.outcome + 1] - first
        run.used = used_if(count > 1)  # A single outcome does not use the random number.
        if len(draws.thresholds):
            run.outcome = find_outcome(draws, index(first), count, run.outcome_uniform)
        else:
            run.outcome = first + min(run.place_in_row, count - 1)


@bare
def _start(run: RunState, world: StepTable) -> None:
    """Begin an episode, or move an agent that a change of the world has left inside a wall."""
    if run.agent.steps == 0:
        run.start_run()
    table = world.table
    run.state, run.next_action, run.placed = table.starts[0], NO_ACTION, True
    if len(table.starts) > 1:
        run.state = draw_start(table.starts, table.start_cumulative, run.uniform())
    if not run.running:
        run.running, run.agent.t = True, 0
        run.agent.start_episode(run.state)


@bare
def _end_episode(run: RunState, setup: Setup, world: StepTable) -> bool:
    """Tell the learner, and log the episode. Returns whether the run must now pause."""
    run.agent.end_episode(run.state, run.terminal)
    run.running = run.placed = False
    if not (run.terminal | (run.agent.t == run.agent.max_steps)):
        return True  # The run's last step cut the episode short, so it does not count.
    place = index(run.agent.episode - run.logged_from)
    record, success = setup.log[run.slot, place], run.terminal & world.table.goal[run.state]
    record["returns"], record["lengths"] = run.episode_return, run.agent.t
    record["successes"] = success
    if setup.regret_log.size:
        share = np.nan if np.isnan(run.episode_regret) else run.optimal_steps / run.agent.t
        setup.regret_log[0, run.slot, place] = run.episode_regret
        setup.regret_log[1, run.slot, place] = share
        run.total_regret += run.episode_regret
        run.episode_regret = run.optimal_steps = 0.0
    run.agent.episode += 1
    if (run.agent.steps if setup.total_steps else run.agent.episode) > setup.final_from:
        run.final_episodes += 1
        run.final_return += run.episode_return
        run.final_length += run.agent.t
        run.final_successes += success
    run.total_return += run.episode_return
    run.episode_return = 0.0
    if not setup.total_steps:
        _follow_schedules(run, setup, run.agent.episode)
    return bool(run.agent.episode == run.episode_limit)


@bare
def _follow_schedules(run: RunState, setup: Setup, ticks: int) -> None:
    for i in range(len(setup.schedules)):
        schedule = setup.schedules[i]
        following = run.cells[schedule["column"]] * schedule["ratio"] + schedule["step"]
        run.cells[schedule["column"]] = following if ticks < schedule["span"] else schedule["end"]


@bare
def _episode_limit(run: RunState, setup: Setup, stop: int) -> int:
    log_is_full = index(run.logged_from + setup.log.shape[1])
    return log_is_full if setup.total_steps else min(log_is_full, stop)


@bare
def _copy(source: Floats | Longs, target: Floats | Longs) -> None:
    """Fill `target` from the beginning of `source`."""
    for place in range(len(target)):
        target[place] = source[place]


@bare
def _copy_run(run: RunState, setup: Setup, copies: Copies, before: Longs, stop: int) -> None:
    """Copy as much of the run as this stop needs."""
    copy = before[stop, 0] + run.slot
    if copy < before[stop + 1, 0]:
        _copy(run.cells, copies.cells[copy - before[0, 0]])
    copy = before[stop, 1] + run.slot
    if copy >= before[stop + 1, 1]:
        return
    _copy(setup.tables[run.slot], copies.tables[copy - before[0, 1]])
    for s in range(copies.probabilities.shape[1]):
        row = copies.probabilities[copy - before[0, 1], s]
        for a in range(len(row)):
            row[a] = 0.0
        run.agent.final_policy(s, row)
