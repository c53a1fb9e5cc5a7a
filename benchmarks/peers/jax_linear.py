"""Semi-gradient SARSA as one jitted `lax.scan`. Each line of input gets its steps a second.

Arguments: a file with the world's table and the features, the runs, the steps of each run, and how
many CPU devices to spread the runs over. Compiling and drawing the random numbers are not timed.
It records no episodes, grades nothing and stores nothing, and its numbers have 32 bits.
"""

import sys
import time

import jax
import jax.numpy as jnp
import numpy as np

RUNS, STEPS, DEVICES = map(int, sys.argv[2:])
jax.config.update("jax_num_cpu_devices", DEVICES)

GIVEN = np.load(sys.argv[1])
# These four are (states, actions, outcomes). A row's last threshold is above 1.
THRESHOLD, NEXT, REWARD, ENDS = (
    jnp.array(GIVEN[name]) for name in ("threshold", "next_state", "reward", "terminated")
)
ACTIONS, OUTCOMES = NEXT.shape[1:]
STARTS, FEATURES = GIVEN["starts"], int(GIVEN["n_features"])
ALPHA, GAMMA, EPSILON = (float(GIVEN[name]) for name in ("alpha", "gamma", "epsilon"))
# (states, active) the numbers of the features that are 1, or else the values of all the features.
IS_DENSE = len(GIVEN["indices"]) == 1
ROWS = jnp.array(GIVEN["values" if IS_DENSE else "indices"])
Carry = tuple[jax.Array, jax.Array, jax.Array]
Drawn = dict[str, jax.Array]  # Only what the world needs is drawn.


def values(w: jax.Array, s: jax.Array) -> jax.Array:
    """The weights are (actions, features) if all features are active, and else the transpose."""
    return (w * ROWS[s]).sum(axis=1) if IS_DENSE else w[ROWS[s]].sum(axis=0)


def step(carry: Carry, drawn: Drawn) -> tuple[Carry, jax.Array]:
    """`drawn["action"]` is a random action, or -1 to be greedy."""
    w, s, a = carry
    place = (s, a, (THRESHOLD[s, a] <= drawn["outcome"]).sum() if OUTCOMES > 1 else 0)
    ended = ENDS[place]
    s2 = jnp.where(ended, drawn.get("start", STARTS[0]), NEXT[place])
    q2 = values(w, s2)
    a2 = jnp.argmax(q2)
    if EPSILON:
        a2 = jnp.where(drawn["action"] >= 0, drawn["action"], a2)
    target = REWARD[place] + GAMMA * jnp.where(ended, 0, q2[a2])
    if IS_DENSE:
        change = ALPHA * (target - (w[a] * ROWS[s]).sum()) * ROWS[s]
        w = w + (jnp.arange(ACTIONS) == a)[:, None] * change
    else:
        change = ALPHA * (target - w[ROWS[s], a].sum())
        w = w.at[ROWS[s], a].add(change, unique_indices=True, mode="promise_in_bounds")
    return (w, s2, a2), ended


def learn_alone(drawn: Drawn) -> jax.Array:
    """(steps,) numbers in, and the number of episodes that ended out."""

    def counted(carry: tuple[Carry, jax.Array], numbers: Drawn) -> tuple[object, None]:
        after, ended = step(carry[0], numbers)
        return (after, carry[1] + ended), None

    w = jnp.zeros((ACTIONS, FEATURES) if IS_DENSE else (FEATURES, ACTIONS))
    start = (w, jnp.int32(STARTS[0]), jnp.int32(0)), jnp.int32(0)
    return jax.lax.scan(counted, start, drawn, length=STEPS)[0][1]


rng, shape = np.random.default_rng(0), (DEVICES, STEPS, RUNS // DEVICES)
numbers = {}
if EPSILON:
    exploring = rng.random(shape, np.float32) < EPSILON
    numbers["action"] = np.where(exploring, rng.integers(ACTIONS, size=shape, dtype=np.int8), -1)
if OUTCOMES > 1:
    numbers["outcome"] = rng.random(shape, np.float32)
if len(STARTS) > 1:
    numbers["start"] = STARTS.astype(np.int16)[rng.integers(len(STARTS), size=shape, dtype=np.int8)]

# Side by side under `vmap`, the runs are about eight times as fast as one after another.
run, on_device = jax.pmap(jax.vmap(learn_alone, 1)), jax.pmap(lambda part: part)(numbers)

# It must end many episodes, or the speed would mean nothing.
length = STEPS / np.asarray(run(on_device)).mean()
assert length < GIVEN["good_length"], f"it did not learn: an episode takes {length} steps"

for _ in sys.stdin:
    began = time.perf_counter()
    run(on_device).block_until_ready()
    print(RUNS * STEPS / (time.perf_counter() - began), flush=True)
