"""QuantEcon's sparse modified policy iteration.

Each line of input is JSON that names an .npz file with a problem, and gets the time of one solve.
The first time that a file is named, the values and the policy are saved beside it.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
from quantecon.markov import DiscreteDP
from scipy.sparse import csr_matrix

PATIENCE = 1.5  # Seconds. The time of a solve that is given up is reported as a lower bound.


def iterations_needed(
    problem: DiscreteDP, tolerance: float, right: np.ndarray
) -> tuple[int, float, bool]:
    """The iterations and the tolerance that give a right policy, and whether that came in time.

    Where the tolerance alone gives a wrong policy, this finds the loosest one that does not.
    """
    values, began, count = None, time.perf_counter(), 0
    enough = tolerance * (1 - problem.beta) / problem.beta  # QuantEcon's own rule for stopping.
    policy = np.empty(problem.num_states, int)
    while time.perf_counter() - began < PATIENCE:
        values = problem.solve("mpi", values, epsilon=0, max_iter=1).v
        count += 1
        change = problem.bellman_operator(values, sigma=policy) - values
        if np.ptp(change) < enough and right[np.arange(len(policy)), policy].all():
            return count + 1, np.ptp(change) * 1.001 / enough * tolerance + 1e-300, True
    return count, 0.0, False


@lru_cache(maxsize=1)
def prepared(file: str) -> tuple[Callable[[], Any], bool, float]:
    """A call that solves the problem, whether it finishes, and the tolerance that it needs."""
    given = np.load(file)
    rewards, right, tolerance = given["rewards"], given["right"], float(given["tolerance"])
    pairs, (states, actions) = np.arange(len(rewards)), right.shape
    entries = given["probability"], (given["rows"], given["columns"])
    moves = csr_matrix(entries, (len(pairs), states))
    problem = DiscreteDP(rewards, moves, float(given["gamma"]), pairs // actions, pairs % actions)
    problem.solve("mpi", max_iter=1)  # Compiles its kernels.
    iterations, needed, finished = iterations_needed(problem, tolerance, right)
    solve = partial(problem.solve, "mpi", epsilon=needed, max_iter=iterations)
    if finished:
        result = solve()
    else:  # It can still check the values, by going on from them.
        result = problem.solve("mpi", given["values"], epsilon=tolerance, max_iter=10**6)
    np.savez(f"{file}.npz", values=result.v, policy=result.sigma)
    return solve, finished, needed


for line in sys.stdin:
    solve, finished, needed = prepared(json.loads(line))
    began = time.perf_counter()
    solve()
    answer = {"seconds": time.perf_counter() - began, "finished": finished, "tolerance": needed}
    print(json.dumps(answer), flush=True)
