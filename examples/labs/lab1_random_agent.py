"""Lesson 1: step by hand, then measure agents that learn nothing."""

from collections.abc import Iterator
from itertools import count, cycle, repeat

import numpy as np

import gridlab

client = gridlab.Client()  # Reads GRIDLAB_URL and GRIDLAB_TOKEN.
room = client.layout("bootcamp-4x4")
rng = np.random.default_rng(0)
at_random = (room.action_names[rng.integers(4)] for _ in count())


def play(layout: gridlab.Layout, actions: Iterator[str], episodes: int) -> gridlab.Session:
    with client.start_session(layout) as session:
        for episode in range(episodes):
            session.reset(seed=episode)
            terminated = truncated = False
            while not (terminated or truncated):
                _, _, terminated, truncated, _ = session.step(next(actions))
    return session


def row(name: str, total: float | None, length: float | None, goal_rate: float | None) -> None:
    print(f"{name:<14} return {total:7.2f}, length {length:5.2f}, goal rate {goal_rate:.3f}")


def measured(name: str, session: gridlab.Session) -> None:
    history = session.history()
    goal_rate = session.refresh().successes / history.total
    row(name, history.returns.mean(), history.lengths.mean(), goal_rate)


def exact(layout: gridlab.Layout) -> None:
    truth = client.evaluate(layout, "random").evaluation
    row("exact", truth.expected_return, truth.expected_length, truth.success_rate)


print("By hand")
with client.start_session(room) as session:
    session.reset(seed=0)
    for action in ("right", "down", "up", "up"):
        state, reward, *_ = session.step(action)
        print(f"{action:<5} leads to state {state} and pays {reward:g}")
    print(session.render().rstrip())

print("\nA random agent")
wanderer = play(room, at_random, episodes=100)
measured("100 episodes", wanderer)
exact(room)

print("\nIts last episode's visits")
print(wanderer.render(visits=True).rstrip())
wanderer.picture(visits=True).save("1-visits.png")

print("\nTwo fixed policies")
measured("always right", play(room, repeat("right"), episodes=1))
measured("down, right", play(room, cycle(["down", "right"]), episodes=1))

print("\nWalls and lava")
lava = client.add_layout(
    ["S....", ".#.L.", "...#.", ".L...", "....G"],
    name="Walls and lava",
    base=room.id,
    tiles={"L": {"kind": "trap", "reward": -10}},
)
wanderer = play(lava, at_random, episodes=100)
measured("100 episodes", wanderer)
exact(lava)
print(f"the best possible return is {client.evaluate(lava, 'optimal').best_return:g}")
lava.picture().save("1-lava.png")
wanderer.curve(window=1).save("1-returns.png")
