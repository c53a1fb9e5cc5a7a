"""Lesson 3: an MDP is S, A, P, R and gamma. Check them, then solve it with numpy alone."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

import gridlab

Values = NDArray[np.float64]
LAYOUT = "slippery-5x5"
client = gridlab.Client()  # Reads GRIDLAB_URL and GRIDLAB_TOKEN.

mdp = client.layout(LAYOUT).dense_mdp()
S = [divmod(state, 5) for state in mdp.states.tolist()]  # (row, column), without the walls.
A, P, R, gamma = mdp.action_names, mdp.P, mdp.R, mdp.gamma
start, left, right = S.index((4, 0)), A.index("left"), A.index("right")


def fixed_point(backup: Callable[[Values], Values]) -> tuple[Values, int]:
    """Sweep from zero until no value changes by 1e-10."""
    values = np.zeros(len(S))
    for sweeps in range(1, 10_000):
        old, values = values, backup(values)
        if np.abs(values - old).max() < 1e-10:
            return values, sweeps
    raise ArithmeticError("the values do not converge")


print("Five objects")
print(f"{len(S)} states, actions {A}, P {P.shape}, R {R.shape}, gamma {gamma}")
beside_goal = S.index((0, 3))
outcomes = {cell: round(float(p), 6) for cell, p in zip(S, P[beside_goal, right], strict=True) if p}
print(f"right from (0, 3): {outcomes}, R {R[beside_goal, right]:.2f}")

print("\nChecks")
ends = [S.index((0, 4)), S.index((2, 4))]
corner = S.index((0, 0))
print("every row sums to 1:", np.allclose(P.sum(axis=2), 1))
print("a bump stays in place:", np.isclose(P[corner, left, corner], 0.9))
print("terminals absorb and pay 0:", np.allclose(P[ends, :, ends], 1) and not R[ends].any())

print("\nValue iteration")
best, sweeps = fixed_point(lambda values: (R + gamma * P @ values).max(axis=1))
print(f"{sweeps} sweeps: V*(0, 3) {best[beside_goal]:.6f}, V*(start) {best[start]:.6f}")
solution = client.solve(LAYOUT)
print("the server agrees:", np.allclose(best, solution.values[mdp.states]))
print(solution)
solution.save("3-optimum.png")

print("\nAlways right")
solved = np.linalg.solve(np.eye(len(S)) - gamma * P[:, right], R[:, right])
iterated, sweeps = fixed_point(lambda values: R[:, right] + gamma * P[:, right] @ values)
report = client.evaluate(LAYOUT, actions="right")
print(f"linear solve: V(start) {solved[start]:.6f}")
print(f"{sweeps} sweeps:   V(start) {iterated[start]:.6f}")
print(f"the server:   V(start) {report.evaluation.value:.6f}")
report.save("3-always-right.png")

print("\nOn ice")
solution = client.solve(client.add_layout(name="On ice", base=LAYOUT, slip=0.6))
print(f"V*(start) {solution.values[mdp.states[start]]:.6f}")
print(solution)
