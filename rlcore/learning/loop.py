"""The one episode loop that all learners share. It can stop after any step, and go on later."""

from typing import NamedTuple

from rlcore.arrays import Floats, Ints, Longs, Records
from rlcore.kernel import Record, bare, bare_kernel, index, inlined
from rlcore.learning import updates
from rlcore.learning.agent import RULES, Agent
from rlcore.learning.generator import scaled, seed_generator, two_halves, uniform
from rlcore.learning.greedy import choose, max_q
from rlcore.worlds.table import Table, draw_outcome, draw_start

Q_LEARNING = RULES.index("q_learning")
SARSA = RULES.index("sarsa")
EXPECTED_SARSA = RULES.index("expected_sarsa")
DOUBLE_Q_LEARNING = RULES.index("double_q_learning")
MONTE_CARLO = RULES.index("monte_carlo")
N_STEP_SARSA = RULES.index("n_step_sarsa")
SARSA_LAMBDA = RULES.index("sarsa_lambda")
Q_LAMBDA = RULES.index("q_lambda")
DYNA_Q = RULES.index("dyna_q")
RANDOM = RULES.index("random")

UNCHOSEN = -1
_EPISODE_WORK = 3  # What starting, recording and gathering an episode is charged, in updates.


class Output(NamedTuple):
    """Room for what a slice produces. An agent is kept at each snapshot and each run's end."""

    episodes: Records  # (episodes,) EPISODE
    runs: Records  # (kept,) RUN
    q: Floats  # (kept, states, actions)
    left: Ints  # (kept, states, actions)


@bare_kernel
def run_episodes(
    table: Table, agent: Agent, marks: Longs, out: Output, budget: int, keeping_work: int
) -> tuple[int, int]:
    """Go on until the budget is spent, `out` is full or the batch ends. Gives the rows filled."""
    run: Record = agent.run[0]
    rule, episodes, kept = index(run.rule), 0, 0
    while budget > 0 and run.number < run.stop and episodes < len(out.episodes):
        if run.length == 0:
            if run.episode == 0:
                _begin_run(agent, run)
            _begin_episode(table, agent, run)
        # The same call twice: the compiler strips the first copy down to the one-step rules.
        if rule <= EXPECTED_SARSA:
            budget, ended, success = _take_steps(table, agent, run, rule, budget)
        else:
            budget, ended, success = _take_steps(table, agent, run, rule, budget)
        if not ended:
            break
        _end_episode(run, success, out.episodes[episodes])
        episodes += 1
        budget -= _EPISODE_WORK
        marked = run.mark < len(marks) and run.episode == marks[run.mark]
        if marked or run.episode == run.episodes:
            _keep(agent, run, out, kept)
            kept += 1
            budget -= keeping_work
            run.mark += marked
            if run.episode == run.episodes:
                run.number += 1
                run.episode = 0
            if kept == len(out.runs):
                break
    return episodes, kept


@bare
def _take_steps(
    table: Table, agent: Agent, run: Record, rule: int, budget: int
) -> tuple[int, bool, bool]:
    """Step to the end of the episode or budget. Gives the budget left, and how the episode is."""
    s, a, length, earned = index(run.state), run.action, run.length, run.earned
    on_policy = rule in (SARSA, MONTE_CARLO, N_STEP_SARSA, SARSA_LAMBDA)
    ended = terminal = False
    while budget > 0 and not ended:
        if rule == RANDOM:
            a = scaled(two_halves(agent.rng)[1], table.n_actions)
        elif a == UNCHOSEN:
            a = choose(agent, s, run.epsilon.now)
        a = index(a)
        outcome = _outcome(table, agent, index(s * table.n_actions + a))
        r, s2 = table.reward[outcome], index(table.next_state[outcome])
        terminal = table.terminated[outcome]
        length += 1
        earned += r
        ended = terminal or length == run.max_steps
        budget -= 1

        a2, tail = UNCHOSEN, 0.0
        if on_policy and not terminal:
            a2 = choose(agent, s2, run.epsilon.now)
            tail = agent.q[s2, a2]
        if rule == Q_LEARNING:
            updates.q_learning(agent, run, s, a, r, s2, terminal)
        elif rule == SARSA:
            updates.sarsa(agent, run, s, a, r, s2, a2, terminal)
        elif rule == EXPECTED_SARSA:
            updates.expected_sarsa(agent, run, s, a, r, s2, terminal)
        elif rule == DOUBLE_Q_LEARNING:
            updates.double_q_learning(agent, run, s, a, r, s2, terminal)
        elif rule == MONTE_CARLO:
            counts = run.every_visit != 0 or agent.visited[s, a] <= run.episode
            agent.visited[s, a] = run.episode + 1
            _note(agent.trail[length - 1], s, a, r, counts)
            if ended:
                updates.monte_carlo(agent, run, length, tail)
                budget -= length
        elif rule == N_STEP_SARSA:
            _note(agent.trail[(length - 1) & (len(agent.trail) - 1)], s, a, r, True)
            due = length - run.n_steps
            for tau in range(max(due, 0), length if ended else due + 1):
                updates.n_step_sarsa(agent, run, tau, length, tail)
                budget -= (length - tau) // 8
        elif rule in (SARSA_LAMBDA, Q_LAMBDA):
            if rule == Q_LAMBDA:
                tail = max_q(agent, s2)
                if agent.q[s, a] < max_q(agent, s):
                    run.n_traces = 0  # What follows exploring says nothing of the greedy policy.
            budget -= run.n_traces // 2
            updates.along_traces(agent, run, s, a, r if terminal else r + run.gamma * tail)
        elif rule == DYNA_Q:
            updates.q_learning(agent, run, s, a, r, s2, terminal)
            updates.dyna_planning(agent, run, s, a, r, s2, terminal)
            budget -= run.planning_steps
        s, a = s2, a2
    run.batch_steps += length - run.length
    run.state, run.action, run.length, run.earned = s, a, length, earned
    return budget, ended, terminal and table.goal[s]


@inlined
def _outcome(table: Table, agent: Agent, row: int) -> int:
    outcome: int = table.offsets[row]
    if table.offsets[row + 1] - outcome > 1:
        outcome = draw_outcome(table.offsets, table.probability, row, uniform(agent.rng))
    return index(outcome)


@bare
def _note(step: Record, s: int, a: int, r: float, counts: bool) -> None:
    step.state, step.action, step.reward, step.counts = s, a, r, counts


@inlined
def _begin_run(agent: Agent, run: Record) -> None:
    seed_generator(agent.rng, run.seed + run.number)
    run.alpha.now, run.epsilon.now = run.alpha.start, run.epsilon.start
    run.steps = run.n_seen = 0
    run.final_return = run.final_length = run.final_successes = 0.0
    for state in range(len(agent.best)):
        best: Record = agent.best[state]
        best.value = run.initial_q
        best.action, best.ties = 0, agent.q.shape[1]
    agent.q.fill(run.initial_q)
    agent.twins.fill(run.initial_q)
    agent.left.fill(0)
    agent.visited.fill(0)
    agent.samples.fill(0)
    agent.tried.fill(0)


@inlined
def _begin_episode(table: Table, agent: Agent, run: Record) -> None:
    run.state = table.starts[0]
    if len(table.starts) > 1:
        run.state = draw_start(table.starts, table.start_cumulative, uniform(agent.rng))
    run.action, run.earned, run.n_traces = UNCHOSEN, 0.0, 0


@inlined
def _end_episode(run: Record, success: bool, episode: Record) -> None:
    episode.returns, episode.lengths, episode.successes = run.earned, run.length, success
    run.episode += 1
    run.steps += run.length
    if run.episode > run.episodes - run.final_episodes:
        run.final_return += run.earned
        run.final_length += run.length
        run.final_successes += success
    run.length = 0
    _follow_schedule(run.alpha, run.episode)
    _follow_schedule(run.epsilon, run.episode)


@bare
def _follow_schedule(rate: Record, episode: int) -> None:
    rate.now = rate.now * rate.ratio + rate.step if episode < rate.span else rate.end


@inlined
def _keep(agent: Agent, run: Record, out: Output, row: int) -> None:
    out.runs[row] = run
    for state in range(agent.q.shape[0]):
        for action in range(agent.q.shape[1]):
            out.q[row, state, action] = agent.q[state, action]
            out.left[row, state, action] = agent.left[state, action]
