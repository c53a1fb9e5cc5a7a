"""The update rules. Equations and sections are those of Sutton and Barto, 2nd edition.

Each rule is given a step from state `s` by action `a`, for reward `r`, to state `s2`; the
on-policy ones also get the next action `a2`. No value follows a step that is `terminal`. A step
that only reaches the cap is not terminal, so it bootstraps.
"""

from rlcore.kernel import Record, bare, index
from rlcore.learning.agent import TRACE_FLOOR, Agent
from rlcore.learning.generator import scaled, two_halves
from rlcore.learning.greedy import break_tie, max_q, rank, set_q

Q_LIMIT = 1e100  # A run that diverges stops here, since the bits of a NaN vary between machines.


@bare
def move_toward(agent: Agent, s: int, a: int, target: float, alpha: float) -> None:
    """Q(s,a) ← Q(s,a) + α [target − Q(s,a)]"""
    set_q(agent, s, a, agent.q[s, a] + alpha * (target - agent.q[s, a]))


@bare
def q_learning(
    agent: Agent, run: Record, s: int, a: int, r: float, s2: int, terminal: bool
) -> None:
    """Equation 6.8: the target is r + γ max Q(s′,·)."""
    target = r if terminal else r + run.gamma * max_q(agent, s2)
    move_toward(agent, s, a, target, run.alpha.now)


@bare
def sarsa(
    agent: Agent, run: Record, s: int, a: int, r: float, s2: int, a2: int, terminal: bool
) -> None:
    """Equation 6.7: the target is r + γ Q(s′,a′)."""
    target = r if terminal else r + run.gamma * agent.q[s2, a2]
    move_toward(agent, s, a, target, run.alpha.now)


@bare
def expected_sarsa(
    agent: Agent, run: Record, s: int, a: int, r: float, s2: int, terminal: bool
) -> None:
    """Equation 6.9: the target is r + γ Σ π(·|s′) Q(s′,·), where π is ε-greedy."""
    total, epsilon = 0.0, run.epsilon.now
    for action in range(agent.q.shape[1]):
        total += agent.q[s2, action]
    expected = (1 - epsilon) * max_q(agent, s2) + epsilon / agent.q.shape[1] * total
    move_toward(agent, s, a, r if terminal else r + run.gamma * expected, run.alpha.now)


@bare
def double_q_learning(
    agent: Agent, run: Record, s: int, a: int, r: float, s2: int, terminal: bool
) -> None:
    """Equation 6.10: the target is r + γ Q₂(s′, argmax Q₁(s′,·)), and a coin says which is Q₁."""
    high, low = two_halves(agent.rng)
    coin = scaled(high, 2)
    q1, q2 = agent.twins[coin], agent.twins[1 - coin]
    target = r
    if not terminal:
        _, first, ties = rank(q1[s2])
        target += run.gamma * q2[s2, index(break_tie(q1[s2], first, ties, low))]
    q1[s, a] += run.alpha.now * (target - q1[s, a])
    set_q(agent, s, a, (q1[s, a] + q2[s, a]) / 2)


@bare
def monte_carlo(agent: Agent, run: Record, length: int, tail: float) -> None:
    """Section 5.4: the target is the return G. `tail` is the value after the trail's last step."""
    g = tail
    for t in range(length - 1, -1, -1):
        step: Record = agent.trail[t]
        g = step.reward + run.gamma * g
        if step.counts:
            s, a = index(step.state), index(step.action)
            agent.samples[s, a] += 1
            alpha = 1 / agent.samples[s, a] if run.sample_average else run.alpha.now
            move_toward(agent, s, a, g, alpha)


@bare
def n_step_sarsa(agent: Agent, run: Record, tau: int, length: int, tail: float) -> None:
    """Equations 7.4 and 7.5: step τ's target is the rewards since, and then `tail`, discounted."""
    ring = len(agent.trail) - 1  # Its length is a power of two.
    g = tail
    for t in range(length - 1, tau - 1, -1):
        g = agent.trail[t & ring]["reward"] + run.gamma * g
    step: Record = agent.trail[tau & ring]
    move_toward(agent, index(step.state), index(step.action), g, run.alpha.now)


@bare
def along_traces(agent: Agent, run: Record, s: int, a: int, target: float) -> None:
    """Sections 12.7 and 12.10: δ = target − Q(s,a); then Q ← Q + α δ z and z ← γ λ z."""
    alpha_delta = run.alpha.now * (target - agent.q[s, a])
    fade = run.gamma * run.trace_decay
    own, kept = 1.0, 0
    for i in range(run.n_traces):
        trace: Record = agent.traces[i]
        state, action = index(trace.state), index(trace.action)
        if state == s and action == a:
            own += trace.weight * run.accumulating
        else:
            kept = _credit(agent, state, action, trace.weight, alpha_delta, fade, kept)
    run.n_traces = _credit(agent, s, a, own, alpha_delta, fade, kept)


@bare
def _credit(
    agent: Agent, s: int, a: int, z: float, alpha_delta: float, fade: float, kept: int
) -> int:
    """Update one pair, and put its faded trace after the `kept` others. Gives their new number."""
    set_q(agent, s, a, min(max(agent.q[s, a] + alpha_delta * z, -Q_LIMIT), Q_LIMIT))
    trace: Record = agent.traces[kept]
    trace.state, trace.action, trace.weight = s, a, z * fade
    return kept + (z * fade >= TRACE_FLOOR)


@bare
def dyna_planning(
    agent: Agent, run: Record, s: int, a: int, r: float, s2: int, terminal: bool
) -> None:
    """Section 8.2: note what (s,a) just did, then repeat Q-learning on pairs met before."""
    tried = index(agent.tried[s])
    if tried == 0:
        agent.seen[run.n_seen] = s
        run.n_seen += 1
    place = 0
    while place < tried and agent.model[s, place]["action"] != a:
        place += 1
    agent.tried[s] += place == tried
    last: Record = agent.model[s, place]
    last.action, last.reward, last.next_state, last.terminal = a, r, s2, terminal

    for _ in range(run.planning_steps):
        high, low = two_halves(agent.rng)
        s = index(agent.seen[scaled(high, run.n_seen)])
        last = agent.model[s, scaled(low, index(agent.tried[s]))]
        a, s2 = index(last.action), index(last.next_state)
        q_learning(agent, run, s, a, last.reward, s2, last.terminal != 0)
