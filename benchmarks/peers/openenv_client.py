"""OpenEnv's own sync client, unmodified, walking round the cliff.

Each line of input gets its steps a second. The argument is the base URL, of OpenEnv's server or of
gridlab's adapter.
"""

import sys
import time

from openenv.core import GenericEnvClient

ROUTE = [0] + [1] * 11 + [2]

with GenericEnvClient(base_url=sys.argv[1]).sync() as env:
    env.reset(seed=1)
    results = [env.step({"action": action}) for action in ROUTE]
    assert [result.done for result in results] == [False] * 12 + [True]
    assert (results[-1].observation["state"], sum(each.reward for each in results)) == (47, -13)
    env.state()
    env.reset()
    for _ in sys.stdin:
        steps, began = 0, time.perf_counter()
        while time.perf_counter() - began < 1:
            env.step({"action": 0})
            steps += 1
        print(steps / (time.perf_counter() - began), flush=True)
