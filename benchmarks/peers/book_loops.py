"""Three of the book's figures as plain Python loops over numpy tables, one run after another."""

import numpy as np

rng = np.random.default_rng(0)


def epsilon_greedy(values: np.ndarray) -> int:
    if rng.random() < 0.1:
        return int(rng.integers(len(values)))
    return random_best(values)


def random_best(values: np.ndarray) -> int:
    best = np.flatnonzero(values == values.max())
    return int(best[rng.integers(len(best))] if len(best) > 1 else best[0])


def figure_6_5(runs: int) -> np.ndarray:
    """Q-learning and double Q-learning, for 300 episodes."""
    left = np.zeros((2, 300))
    for double, _ in np.ndindex(2, runs):
        tables = [[np.zeros(2), np.zeros(10)] for _ in range(1 + double)]
        for episode in range(300):
            s = 0
            while s is not None:
                a = epsilon_greedy(tables[0][s] + tables[1][s] if double else tables[0][s])
                r, s2 = (rng.normal(-0.1, 1), None) if s == 1 else (0, 1 if a == 0 else None)
                q1, q2 = tables[::-1] if double and rng.random() < 0.5 else (tables[0], tables[-1])
                if s2 is not None:
                    r += q2[s2][random_best(q1[s2])] if double else q1[s2].max()
                    left[double, episode] += 1
                q1[s][a] += 0.1 * (r - q1[s][a])
                s = s2
    return left / runs


def maze_step(s: int, a: int, last_wall: int) -> tuple[int, int]:
    row, column = divmod(s, 9)
    row, column = row + (-1, 1, 0, 0)[a], column + (0, 0, -1, 1)[a]
    if not (0 <= row < 6 and 0 <= column < 9) or (row == 3 and 1 <= column <= last_wall):
        return s, 0
    return 9 * row + column, int((row, column) == (0, 8))


def figure_8_5(runs: int) -> np.ndarray:
    """Dyna-Q and Dyna-Q+ in the shortcut maze, for 6,000 steps with 50 planning steps each."""
    rewards, start = np.zeros((2, 6000)), 48
    for plus, _ in np.ndindex(2, runs):
        q, model, pairs, s = np.zeros((54, 4)), {}, [], start
        for step in range(6000):
            a = epsilon_greedy(q[s])
            s2, r = maze_step(s, a, 8 if step < 3000 else 7)
            q[s, a] = r + 0.95 * q[s2].max()
            for b in range(4) if plus else [a]:
                if (s, b) not in model:
                    pairs.append((s, b))
                    model[s, b] = s, 0, 0
            model[s, a] = s2, r, step
            for drawn in rng.integers(len(pairs), size=50):
                after, reward, when = model[pairs[drawn]]
                bonus = 0.001 * (step - when) ** 0.5 if plus else 0
                q[pairs[drawn]] = reward + bonus + 0.95 * q[after].max()
            rewards[plus, step] += r
            s = start if r else s2
    return rewards.cumsum(axis=1) / runs


def figure_7_2(runs: int) -> np.ndarray:
    """n-step TD on the random walk, for ten values of n, eleven of α, and ten episodes."""
    errors, truth = np.zeros((10, 11)), np.arange(-9, 10) / 10
    for power, tenths, _ in np.ndindex(10, 11, runs):
        n, alpha, v = 2**power, tenths / 10 or 0.02, np.zeros(21)
        for _ in range(10):
            states = [10]
            while 0 < states[-1] < 20:
                states.append(states[-1] + (1 if rng.random() < 0.5 else -1))
            end = len(states) - 1
            rewards = np.append(np.zeros(end - 1), 1 if states[-1] else -1)
            for t in range(end):
                target = rewards[t : t + n].sum() + v[states[min(t + n, end)]]
                v[states[t]] += alpha * (target - v[states[t]])
            errors[power, tenths] += np.sqrt(np.mean((v[1:20] - truth) ** 2))
    return errors / (10 * runs)
