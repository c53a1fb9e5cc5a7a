"""QuantEcon's sparse modified policy iteration. Prints the seconds that `solve` takes.

Argument: an .npz file that holds the problem. The values are saved beside it.
"""

import sys
import time

import numpy as np
from quantecon.markov import DiscreteDP
from scipy.sparse import csr_matrix

given = np.load(sys.argv[1])
rewards, actions = given["rewards"], int(given["actions"])
pairs = np.arange(len(rewards))
shape = (len(pairs), len(pairs) // actions)
moves = csr_matrix((given["probability"], (given["rows"], given["columns"])), shape)
problem = DiscreteDP(rewards, moves, 0.99, pairs // actions, pairs % actions)
problem.solve("mpi", max_iter=1)  # Compiles its kernels.
seconds: list[float] = []
while len(seconds) < 3 and sum(seconds) < 5:
    began = time.perf_counter()
    values = problem.solve("mpi", epsilon=1e-6, max_iter=10**6).v
    seconds.append(time.perf_counter() - began)
np.save(sys.argv[1] + ".npy", values)
print(min(seconds))
