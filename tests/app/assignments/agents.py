"""Textbook agents and cheats, which play an assignment over a session's socket."""

import math
import random
from collections import defaultdict
from contextlib import contextmanager

from tests.app.assignments.homework import hidden_session, socket_of
from tests.app.calls import ok


@contextmanager
def world_of(lab, student, assignment):
    """The assignment as the student sees it, and a function that sends a message to its world."""
    with socket_of(lab, student, hidden_session(student, assignment)) as ask:
        yield ok(student.get(assignment)), ask


def steps(ask, choose, count):
    """Play, and yield each step as (state, action, response). `choose` gets the last response."""
    last = ask(reset={"seed": 0})
    for _ in range(count):
        step = ask(action=(action := choose(last)))
        yield last["observation"], action, step
        last = ask(reset={}) if step["terminated"] or step["truncated"] else step


def q_learning(terms, ask):
    """Optimistic Q-learning for a world without chance. The result is the table."""
    q = [[1.0] * terms["action_space"]["n"] for _ in range(terms["observation_space"]["n"])]

    def greedy(last):
        return (row := q[last["observation"]]).index(max(row))

    for state, action, step in steps(ask, greedy, terms["steps_left"]):
        later = 0 if step["terminated"] else terms["gamma"] * max(q[step["observation"]])
        q[state][action] = step["reward"] + later
    return q


def batch_td(terms, ask):
    """The values of the model that the sampled steps give (section 6.3)."""
    rng, policy, seen = random.Random(0), terms["target_policy"], defaultdict(list)
    actions = range(terms["action_space"]["n"])

    def choose(last):
        row = None if policy == "random" else policy["probabilities"][last["observation"]]
        return rng.choices(actions, row)[0]

    for state, _, step in steps(ask, choose, terms["steps_left"]):
        seen[state].append((step["reward"], not step["terminated"], step["observation"]))
    v = [0.0] * terms["observation_space"]["n"]
    for _ in range(40):
        for state, outcomes in seen.items():
            v[state] = sum(r + on * terms["gamma"] * v[to] for r, on, to in outcomes) / len(
                outcomes
            )
    return v


def ucb(terms, ask):
    """Upper confidence bounds (section 2.7), begun afresh in each round."""
    rewards, arms = defaultdict(list), range(terms["action_space"]["n"])

    def choose(last):
        own = [rewards[last["info"]["round"], arm] for arm in arms]
        log = math.log(1 + sum(map(len, own)))
        bounds = [sum(r) / len(r) + math.sqrt(log / len(r)) / 2 if r else math.inf for r in own]
        return bounds.index(max(bounds))

    for _, arm, step in steps(ask, choose, terms["steps_left"]):
        rewards[step["info"]["round"], arm].append(step["reward"])
