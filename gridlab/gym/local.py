"""`Local-v0`: the environments of `Remote-v0`, stepped in this process with no server."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from numbers import Integral
from operator import index
from typing import Any, SupportsIndex

import numpy as np
import orjson
from numpy.typing import ArrayLike
from pydantic import ValidationError

from gridlab.errors import Error, Refused
from gridlab.gym.base import ManyEnvs, Seeds, SingleEnv, refuse_options, step_cap
from gridlab.layouts import AnyLayout, world_for
from gridlab.observations import Observation, Rows, dense_rows
from gridlab.responses import Bools, Floats, Response
from gridlab.sessions import Info, vector_info
from rlcore.exact.mdp import sparse_mdp
from rlcore.exact.views import Mdp
from rlcore.pictures.text import world_text
from rlcore.refusal import Refusal, quoted
from rlcore.spec import whole
from rlcore.view import to_json
from rlcore.worlds.any_layout import as_layout
from rlcore.worlds.caching import CachingEnvironment
from rlcore.worlds.compiler import World, compile_layout
from rlcore.worlds.layout import Layout
from rlcore.worlds.vector import Steps, VectorEnvironment

_INTEGERS = {int, np.int64}  # Nearly every action is one of these, which need no checks.


class LocalEnv(SingleEnv):
    """A layout in this process. It can be copied and pickled, even in the middle of an episode."""

    def __init__(
        self,
        layout: AnyLayout,
        max_steps: int | None = None,
        render_mode: str | None = None,
        world: int | None = None,
        observation: Observation | None = None,
    ) -> None:
        self._set_render_mode(render_mode)
        self._cap = cap = _checked_cap(max_steps)
        self._world, self._rows = _compiled(layout, world, cap, observation)
        self._environment = CachingEnvironment(self._world, cap)
        self._set_spaces(self._world.table.n_states, self._world.table.n_actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        refuse_options(options)
        super().reset(seed=seed)
        state = self._environment.reset(seed)
        return self._observe(state), self._arrive(state, 1.0)

    def step(self, action: SupportsIndex | str) -> tuple[Any, float, bool, bool, Info]:
        try:
            state, reward, terminated, truncated, probability = self._environment.step(
                index(action) if type(action) in _INTEGERS else _plain_action(action)  # type: ignore[arg-type]
            )
        except Refusal as refusal:
            raise _refused(refusal) from None
        seen = state if self._rows is None else self._rows[state].copy()
        return seen, reward, terminated, truncated, self._arrive(state, probability)

    def _use_generator(self, generator: np.random.Generator) -> None:
        self._environment.use_generator(generator)

    def _step_cap(self) -> int:
        return self._environment.max_steps

    def _arrive(self, state: int, probability: float) -> Info:
        """Return the step's `info` and, for `human`, print the grid."""
        cell, masks = self._world.cell(state), self._world.action_masks
        info: Info = {
            "cell": cell and [*cell],
            "steps": self._environment.steps,
            "prob": probability,
        }
        if masks is not None:
            info["action_mask"] = masks[state].copy()
        if self.render_mode == "human":
            self.render()
        return info

    @property
    def s(self) -> int | None:
        """The agent's state. Set it after a reset to start from a state of your choice."""
        return None if self._environment.state < 0 else self._environment.state

    @s.setter
    def s(self, state: int) -> None:
        if not isinstance(state, Integral) or state not in self._world.table.states:
            raise Error(f"{quoted(state)} is not a state that the agent can be in")
        self._environment.state = int(state)

    @cached_property
    def _mdp(self) -> Mdp:
        return sparse_mdp(self._world)

    def _text(self) -> str:
        return world_text(self._world, self.s)

    def _layout(self) -> Layout:
        return self._world.layout

    def _evaluate(self, fields: dict[str, Any]) -> Response:
        return _report(self._world, {"max_steps": self._cap} | fields)


class LocalVectorEnv(ManyEnvs):
    """Many copies of a layout, stepped by one kernel. `info=True` adds `prob` and `steps`."""

    def __init__(
        self,
        layout: AnyLayout,
        num_envs: int,
        max_steps: int | None = None,
        max_episode_steps: int | None = None,
        info: bool = False,
        render_mode: str | None = None,
        world: int | None = None,
        observation: Observation | None = None,
    ) -> None:
        self._set_render_mode(render_mode)
        self._cap = cap = _checked_cap(step_cap(max_steps, max_episode_steps))
        self._world, self._rows = _compiled(layout, world, cap, observation)
        self._info = info
        self._set_spaces(num_envs, self._world.table.n_states, self._world.table.n_actions)
        self._environments = VectorEnvironment(self._world, num_envs, cap)

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        refuse_options(options)
        seed = self._first_seed(seed)
        super().reset(seed=seed)
        random = None if seed is None else self._environments.random_numbers(seed)
        return self._arrive(self._environments.reset(random))

    def step(self, actions: ArrayLike) -> tuple[Any, Floats, Bools, Bools, Info]:
        given = np.atleast_1d(actions)
        numbers = given.ndim == 1 and given.dtype.kind in "iu"
        try:
            steps = self._environments.step(
                given.tolist() if numbers else list(map(_plain_action, given))
            )
        except Refusal as refusal:
            raise _refused(refusal) from None
        observations, info = self._arrive(steps)
        ends = steps.terminated.copy(), steps.truncated.copy()
        return observations, steps.rewards.copy(), *ends, info

    def _step_cap(self) -> int:
        return self._environments.max_steps

    def _arrive(self, steps: Steps) -> tuple[Any, Info]:
        self._states = steps.observations.astype(np.int64)
        masks, info = self._world.action_masks, Info()
        if self._info or masks is not None:
            info = {"steps": steps.steps, "prob": steps.probability}
        if masks is not None:
            info["action_mask"] = masks[self._states]
        return self._observe(self._states), vector_info(info)

    def _layout(self) -> Layout:
        return self._world.layout

    def _evaluate(self, fields: dict[str, Any]) -> Response:
        return _report(self._world, {"max_steps": self._cap} | fields)


def _report(world: World, fields: dict[str, Any]) -> Response:
    from rlcore.exact.evaluation.report import EvaluationSpec, evaluate  # This import is slow.

    with _errors_as_remote():
        return Response(orjson.loads(to_json(evaluate(world, EvaluationSpec(**fields)))))


def _rows(layout: Layout, observation: Observation | None) -> Rows | None:
    if observation is None:
        return None
    from rlcore.approximation.observations import ObservationSpec, observations_of  # And this one.

    return dense_rows(**vars(observations_of(layout, ObservationSpec(observation=observation))))


def _compiled(
    layout: AnyLayout, world: int | None, cap: int | None, observation: Observation | None
) -> tuple[World, Rows | None]:
    number = world_for(layout, world) or 0
    if isinstance(number, bool) or not isinstance(number, Integral):
        raise Error(f"`world` is {quoted(number)}; give a whole number")
    with _errors_as_remote():
        whole_layout = as_layout(layout)
        whole_layout.check_step_cap(cap)
        return compile_layout(whole_layout, int(number)), _rows(whole_layout, observation)


@contextmanager
def _errors_as_remote() -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise _refused(refusal) from None
    except ValidationError as error:
        first = error.errors()[0]
        field, detail = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
        raise Error(f"`{field}`: {detail}" if field else detail) from None


def _checked_cap(max_steps: int | None) -> int | None:
    if max_steps is not None and not (isinstance(max_steps, Integral) and max_steps >= 0):
        raise Error(f"`max_steps` is {quoted(max_steps)}; give a whole number, or 0 for no cap")
    return max_steps and int(max_steps)


def _plain_action(action: Any) -> int | str:
    """An action that was given as a numpy value or a tensor, as a Python number or name."""
    plain: int | str = action.tolist() if hasattr(action, "tolist") else action
    if type(plain) is not int and type(plain := whole(plain)) not in (int, str):
        detail = f"{quoted(plain)} is not an action; give a whole number or a name"
        raise Refusal("invalid_field", detail, "action")
    return plain


def _refused(refusal: Refusal) -> Refused:
    """The error that `Remote-v0` would raise."""
    return Refused(refusal.detail, refusal.code, fields=(refusal.field,) if refusal.field else ())
