"""1,000 runs of Q-learning as one jitted `lax.scan`. Each line of input gets its steps a second.

Arguments: a Gymnasium environment, the steps of each run, how many CPU devices to spread the runs
over, and how many cores to use. Compiling and drawing the random numbers are not timed. It records
no episodes, grades nothing and stores nothing, and its numbers have 32 bits.
"""

import os
import sys
import time

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np

STEPS, DEVICES, CORES = map(int, sys.argv[2:])
RUNS = 1000
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
jax.config.update("jax_num_cpu_devices", DEVICES)

WORLD = gymnasium.make(sys.argv[1]).unwrapped
STARTS = np.flatnonzero(WORLD.initial_state_distrib).astype(np.int16)
# (states, actions, outcomes). In these worlds, an action's outcomes are equally likely.
NEXT, REWARD, ENDS = (
    jnp.array([[[o[part] for o in row] for row in rows.values()] for rows in WORLD.P.values()])
    for part in (1, 2, 3)
)
STATES, ACTIONS, OUTCOMES = NEXT.shape
Carry = tuple[jax.Array, jax.Array]
Drawn = dict[str, jax.Array]  # Only what the world needs is drawn.


def step(carry: Carry, drawn: Drawn) -> tuple[Carry, None]:
    """`drawn["action"]` is a random action, or -1 to be greedy."""
    q, s = carry
    a = jnp.where(drawn["action"] >= 0, drawn["action"], jnp.argmax(q[s]))
    place = (s, a, drawn.get("outcome", 0))
    after, ended = NEXT[place], ENDS[place]
    target = REWARD[place] + 0.99 * jnp.where(ended, 0, q[after].max())
    following = jnp.where(ended, drawn.get("start", STARTS[0]), after)
    return (q.at[s, a].add(0.1 * (target - q[s, a])), following), None


def learn(drawn: Drawn) -> jax.Array:
    """(steps, runs) in, (runs, states, actions) out."""
    runs = drawn["action"].shape[1]
    start = jnp.zeros((runs, STATES, ACTIONS)), jnp.full(runs, int(STARTS[0]))
    return jax.lax.scan(jax.vmap(step), start, drawn)[0][0]


rng, shape = np.random.default_rng(0), (DEVICES, STEPS, RUNS // DEVICES)
exploring = rng.random(shape, np.float32) < np.linspace(0.3, 0.05, STEPS)[:, None]
numbers = {"action": np.where(exploring, rng.integers(ACTIONS, size=shape, dtype=np.int8), -1)}
if OUTCOMES > 1:
    numbers["outcome"] = rng.integers(OUTCOMES, size=shape, dtype=np.int8)
if len(STARTS) > 1:
    numbers["start"] = STARTS[rng.integers(len(STARTS), size=shape, dtype=np.int16)]
if DEVICES == 1:
    run, on_device = jax.jit(learn), {name: jnp.array(each[0]) for name, each in numbers.items()}
else:
    run, on_device = jax.pmap(learn), jax.pmap(lambda part: part)(numbers)
q = run(on_device)

# Its greedy policy must do far better than chance, or the speed would mean nothing.
greedy = np.asarray(q).reshape(RUNS, STATES, ACTIONS)[0].argmax(axis=1)
returns = []
for actions in (np.eye(ACTIONS)[greedy], np.full((STATES, ACTIONS), 1 / ACTIONS)):
    values, following, reward, ends = np.zeros(STATES), *map(np.asarray, (NEXT, REWARD, ENDS))
    for _ in range(200):
        values = (actions * (reward + ~ends * values[following]).mean(axis=2)).sum(axis=1)
    returns.append(values[STARTS].mean())
assert returns[0] > returns[1] / 4, f"it did not learn: {returns}"

for _ in sys.stdin:
    began = time.perf_counter()
    run(on_device).block_until_ready()
    print(RUNS * STEPS / (time.perf_counter() - began), flush=True)
