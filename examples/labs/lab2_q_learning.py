"""Lesson 2: write Q-learning yourself, and have its updates and its policy checked."""

from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image, ImageOps

import gridlab

Log = list[dict[str, Any]]
LAYOUT, START, ALPHA, GAMMA = "obstacles-5x5", 20, 0.1, 0.95
client = gridlab.Client()  # Reads GRIDLAB_URL and GRIDLAB_TOKEN.


def learn(session: gridlab.Session, episodes: int, gamma: float) -> Log:
    """Take snapshots of the Q-table, and return a log of every update."""
    rng = np.random.default_rng(0)
    q = np.zeros((session.observation_space.n, session.action_space.n))
    log = []
    for episode in range(1, episodes + 1):
        epsilon = np.interp(episode, [1, 0.8 * episodes], [1.0, 0.05])
        state, _ = session.reset(seed=episode)
        terminated = truncated = False
        while not (terminated or truncated):
            best = np.flatnonzero(q[state] == q[state].max())
            action = rng.integers(4) if rng.random() < epsilon else rng.choice(best)
            next_state, reward, terminated, truncated, _ = session.step(action)

            target = reward if terminated else reward + gamma * q[next_state].max()
            q[state, action] += ALPHA * (target - q[state, action])

            move = {"state": state, "action": action, "reward": reward, "next_state": next_state}
            flags = {"terminated": terminated, "truncated": truncated}
            log.append({**move, **flags, "q": q[state, action]})
            state = next_state
        if episode <= 50 or episode % 10 == 0:
            session.snapshot(q)
    return log


def study(layout: str | gridlab.Layout, **spec: Any) -> None:
    """Have the server learn from 200 seeds, and print a line for each variant."""
    job = client.train(layout, runs=200, seed=0, **spec)
    for variant, runs in zip(job.variants, job.runs().reshape(-1, 200), strict=True):
        name = " ".join(f"{key} {value}" for key, value in variant.params.items()) or "200 seeds"
        converged = np.median(np.nan_to_num(runs["episodes_to_converge"], nan=np.inf))
        print(
            f"{name:<20} optimal {runs['optimal'].mean():4.0%}, gap {runs['gap'].mean():6.3f},"
            f" path {np.nanmedian(runs['path_length']):2.0f},"
            f" return {runs['final_return'].mean():6.2f}, converged in {converged:3.0f}"
        )


print("Your updates")
with client.start_session(LAYOUT, name="my Q-learner") as session:
    log = learn(session, episodes=500, gamma=GAMMA)
print(client.check_updates(log, alpha=ALPHA, gamma=GAMMA))

print("\nThe same loop, forgetting gamma")
with client.start_session(LAYOUT, name="without gamma") as careless:
    log = learn(careless, episodes=5, gamma=1)
print(client.check_updates(log, alpha=ALPHA, gamma=GAMMA))

for episode in (5, 500):
    print(f"\nAfter {episode} episodes")
    report = session.policy(at=episode)
    grade = report.evaluation
    print(report)
    print("Q(start):", *(f"{value:.3f}" for value in session.q(at=episode)[START]))
    print(f"value {grade.value:.6f}, gap {grade.gap:.6f}, {grade.expected_length:g} steps")
    report.save(f"2-after-{episode}.png", heat="estimates")

print("\nDiagnosis")
print(session.diagnosis())
session.diagnosis().save("2-visits.png")

print("\nEpisodes to converge")
snapshots = session.snapshots()
last_wrong = snapshots.episodes[snapshots.gaps > 0].max()
print(f"your greedy policy was last wrong after episode {last_wrong}")
session.curve().save("2-steps.png", column="lengths")
study(LAYOUT)

print("\nGamma and the step cost")
study(LAYOUT, sweep={"gamma": [0.5, 0.8, 0.99]})
study(LAYOUT, sweep={"step_reward": [0, -0.1, -1]})

print("\nSlip")
study(LAYOUT, sweep={"slip": [0.1, 0.2]})

print("\nSARSA on a cliff")
study("cliff-walking", alpha=0.5, epsilon=0.1, sweep={"algorithm": ["q_learning", "sarsa"]})

print("\nLarger grids")
family = client.add_layout(family={"kind": "obstacles"}, step_reward=-0.01, name="Obstacles")
study(family, episodes=2000, sweep={"size": [5, 10, 20]})

# An animation, from the snapshots that a job keeps.
job = client.train(LAYOUT, seed=0)
pictures = [
    Image.open(BytesIO(job.policy(at=episode).picture(heat="estimates").content))
    for episode in (5, 10, 20, 30, 50, 100, 500)
]
# Their legends differ in height, and the frames of an animation must have one size.
size = max(each.width for each in pictures), max(each.height for each in pictures)
first, *rest = (ImageOps.pad(each, size, color="white", centering=(0, 0)) for each in pictures)
first.save("2-values.gif", save_all=True, append_images=rest, duration=700, loop=0)
