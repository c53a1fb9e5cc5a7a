"""1,000 runs of Q-learning as one jitted `lax.scan`. Prints its steps a second.

Arguments: the steps of each run, how many CPU devices to spread the runs over, and how many cores
to use. Compiling and drawing the random numbers are not timed. It records no episodes, and grades
and stores nothing.
"""

import os
import sys
import time

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np

STEPS, DEVICES, CORES = map(int, sys.argv[1:])
RUNS, START = 1000, 36
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
jax.config.update("jax_num_cpu_devices", DEVICES)

P = gymnasium.make("CliffWalking-v1").unwrapped.P
NEXT, REWARD, ENDS = (
    jnp.array([[P[s][a][0][part] for a in range(4)] for s in range(48)]) for part in (1, 2, 3)
)
Carry = tuple[jax.Array, jax.Array]


def step(carry: Carry, explored: jax.Array) -> tuple[Carry, None]:
    """`explored` is a random action, or -1 to be greedy."""
    q, s = carry
    a = jnp.where(explored >= 0, explored, jnp.argmax(q[s]))
    after, ended = NEXT[s, a], ENDS[s, a]
    target = REWARD[s, a] + 0.99 * jnp.where(ended, 0, q[after].max())
    return (q.at[s, a].add(0.1 * (target - q[s, a])), jnp.where(ended, START, after)), None


def learn(explored: jax.Array) -> jax.Array:
    """(steps, runs) in, (runs, 48, 4) out."""
    runs = explored.shape[1]
    start = jnp.zeros((runs, 48, 4)), jnp.full(runs, START)
    return jax.lax.scan(jax.vmap(step), start, explored)[0][0]


rng, shape = np.random.default_rng(0), (DEVICES, STEPS, RUNS // DEVICES)
exploring = rng.random(shape, np.float32) < np.linspace(0.3, 0.05, STEPS)[:, None]
drawn = np.where(exploring, rng.integers(4, size=shape, dtype=np.int8), np.int8(-1))
run = jax.jit(learn) if DEVICES == 1 else jax.pmap(learn)
drawn = jnp.array(drawn[0]) if DEVICES == 1 else jax.pmap(lambda part: part)(drawn)
seconds = []
for _ in range(4):
    began = time.perf_counter()
    q = run(drawn).block_until_ready()
    seconds.append(time.perf_counter() - began)
assert abs(np.median(np.asarray(q)[..., START, :].max(axis=-1)) + 12.2479) < 0.1, "it did not learn"
print(RUNS * STEPS / min(seconds))
