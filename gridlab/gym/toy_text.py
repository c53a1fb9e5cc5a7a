"""A Gymnasium toy-text environment as a layout, provided that its table `P` has all its rules."""

import copy
from typing import Any

import gymnasium
import numpy as np
from gymnasium import wrappers
from gymnasium.envs.registration import EnvSpec
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv

from gridlab.errors import Error

# These wrappers only watch the environment, and change none of its steps.
_HARMLESS_WRAPPERS = (
    wrappers.PassiveEnvChecker,
    wrappers.OrderEnforcing,
    wrappers.RecordEpisodeStatistics,
    wrappers.RecordVideo,
    wrappers.RenderCollection,
    wrappers.HumanRendering,
)
_TRIAL_EPISODES, _TRIAL_STEPS = 10, 200


def layout_fields(env: gymnasium.Env[Any, Any]) -> dict[str, Any]:
    core: Any = env.unwrapped
    name = env.spec.id if env.spec else type(core).__name__
    if not (hasattr(core, "P") and hasattr(core, "initial_state_distrib")):
        raise Error(
            f"{name} has no table: a layout needs `unwrapped.P` and "
            "`unwrapped.initial_state_distrib`, as FrozenLake, CliffWalking and Taxi have"
        )
    if getattr(core, "fickle_passenger", False):
        raise Error(
            f"{name}'s fickle passenger changes destination outside `P`, so the layout would be "
            "a different problem; make it with fickle_passenger=False"
        )
    max_steps = _step_cap(env)
    _try_against_table(core, name)
    table = [[core.P[s][a] for a in range(len(core.P[s]))] for s in range(len(core.P))]
    fields = {"name": name, "table": table, "start": core.initial_state_distrib}
    return fields | {"max_steps": max_steps} | _known_meanings(core, table)


def _step_cap(env: gymnasium.Env[Any, Any]) -> int:
    """The tightest `TimeLimit`, or 0. Any wrapper that might change a step is refused."""
    caps = []
    while isinstance(env, gymnasium.Wrapper):
        if isinstance(env, wrappers.TimeLimit):
            caps.append(_time_limit(env))
        elif not isinstance(env, _HARMLESS_WRAPPERS):
            raise Error(
                f"the wrapper {type(env).__name__} may do something that `P` does not show; "
                "upload the environment without it"
            )
        env = env.env
    return min(caps, default=0)


def _time_limit(wrapper: "wrappers.TimeLimit[Any, Any]") -> int:
    """The wrapper shows its limit in its spec, but only if what it wraps has a spec."""
    probe = copy.copy(wrapper)
    probe.env = gymnasium.Env()
    probe.env.spec = EnvSpec("Probe-v0")
    assert probe.spec is not None
    return probe.spec.max_episode_steps or 0


def _try_against_table(core: Any, name: str) -> None:
    """Play a copy at random, to catch a `step` that has rules of its own."""
    trial, rng = copy.copy(core), np.random.default_rng(0)
    trial.render_mode = None
    for seed in range(_TRIAL_EPISODES):
        state, _ = trial.reset(seed=seed)
        for action in rng.integers(len(core.P[0]), size=_TRIAL_STEPS).tolist():
            outcome = trial.step(action)[:3]
            if not any(p > 0 and tuple(rest) == outcome for p, *rest in core.P[state][action]):
                raise Error(
                    f"{name}'s dynamics are not all in `P`: action {action} in state {state} gave "
                    f"{outcome}, which `P` does not list; put the rules of its `step` into `P`"
                )
            state, _, terminated = outcome
            if terminated:
                break


def _known_meanings(core: Any, table: list[list[Any]]) -> dict[str, Any]:
    """Goals and action names, which `P` does not hold."""
    if isinstance(core, FrozenLakeEnv):
        goals = np.flatnonzero(np.asarray(core.desc) == b"G").tolist()
        return {"goals": goals, "action_names": ["left", "down", "right", "up"]}
    if isinstance(core, CliffWalkingEnv):
        names = ["up", "right", "down", "left"]
    elif isinstance(core, TaxiEnv):
        names = ["south", "north", "east", "west", "pickup", "dropoff"]
    else:
        return {}
    ends = {int(to) for row in table for outcomes in row for _, to, _, ended in outcomes if ended}
    return {"goals": sorted(ends), "action_names": names}
