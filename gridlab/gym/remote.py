"""`Remote-v0`: Gymnasium's `Env` and `VectorEnv`, over a session's socket."""

import weakref
from contextlib import suppress
from functools import cached_property
from typing import Any, SupportsIndex

from numpy.typing import ArrayLike

from gridlab.client import Client
from gridlab.errors import Error
from gridlab.gym.base import ManyEnvs, Seeds, SingleEnv, refuse_options, step_cap
from gridlab.layouts import AnyLayout, Layout, layout_id
from gridlab.observations import Observation, Rows
from gridlab.responses import Bools, Floats, Response
from gridlab.sessions import Info, VectorSession


class RemoteEnv(SingleEnv):
    """A layout on a gridlab server. After `close`, `session` can still read its episodes.

    Give an `assignment`'s id in place of `layout` to step its hidden world. Any other `fields`,
    such as `name` and `world`, are those of a new session.
    """

    def __init__(
        self,
        layout: AnyLayout | None = None,
        url: str | None = None,
        token: str | None = None,
        max_steps: int | None = None,
        render_mode: str | None = None,
        assignment: str | None = None,
        observation: Observation | None = None,
        **fields: Any,
    ) -> None:
        self._set_render_mode(render_mode)
        self.client = Client(url, token)
        if assignment is None and layout is not None:
            self._rows = _rows(self.client, layout, observation)
            self.session = self.client.start_session(layout, max_steps, **fields)
        elif assignment is None or layout is not None:
            raise Error("give either `layout` or `assignment`")
        elif render_mode in ("ansi", "human"):  # Stable-Baselines3 always asks for `rgb_array`.
            raise Error("an assignment's world is hidden, so it has no `render_mode`")
        elif observation is not None:
            raise Error("an assignment's world is hidden, so it has no `observation`")
        else:
            found = self.client.assignment(assignment)
            self.session = found.start_session(max_steps=max_steps, **fields)
        self._set_spaces(self.session.observation_space.n, self.session.action_space.n)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        refuse_options(options)
        super().reset(seed=seed)
        state, info = self.session.reset(self._seed_or_next(seed))
        if self.render_mode == "human":
            self.render()
        return self._observe(state), info

    def step(self, action: SupportsIndex | str) -> tuple[Any, float, bool, bool, Info]:
        step = self.session.step(action)
        if self.render_mode == "human":
            self.render()
        return self._observe(step[0]), *step[1:]

    def close(self) -> None:
        self.session.close()

    @property
    def s(self) -> int | None:
        """The agent's state. The server holds it, so it cannot be set."""
        state: int | None = self.session.refresh().observation
        return state

    @cached_property
    def _mdp(self) -> Response:
        return self._layout().mdp()

    def _step_cap(self) -> int:
        return int(self.session.max_steps)

    def _text(self) -> str:
        return self.session.render()

    def _layout(self) -> Layout:
        if self.session.layout is None:
            raise Error("an assignment's world is hidden; learn it by taking steps")
        return self.client.layout(self.session.layout, self.session.world)

    def _evaluate(self, fields: dict[str, Any]) -> Response:
        return self.client.evaluate(
            self._layout(), **{"max_steps": self.session.max_steps} | fields
        )


class RemoteVectorEnv(ManyEnvs):
    """Many copies of a layout, stepped by one message. `info=True` adds `prob` and `steps`."""

    def __init__(
        self,
        layout: AnyLayout | None = None,
        num_envs: int = 1,
        url: str | None = None,
        token: str | None = None,
        max_steps: int | None = None,
        max_episode_steps: int | None = None,
        info: bool = False,
        render_mode: str | None = None,
        observation: Observation | None = None,
        **fields: Any,
    ) -> None:
        self._set_render_mode(render_mode)
        if "assignment" in fields:
            raise Error(
                'an assignment takes only ordinary sessions; add `vectorization_mode="sync"`'
            )
        if layout is None:
            raise Error("give a `layout`")
        cap = step_cap(max_steps, max_episode_steps)
        self.client = Client(url, token)
        self._rows = _rows(self.client, layout, observation)
        self.session = self.client.start_vector_session(layout, num_envs, cap, **fields)
        self._release = weakref.finalize(self, _release, self.client, self.session)
        self._info = info
        self._set_spaces(num_envs, self.session.observation_space.n, self.session.action_space.n)

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        refuse_options(options)
        seed = self._first_seed(seed)
        super().reset(seed=seed)
        self._states, info = self.session.reset(seed, self._info)
        return self._observe(self._states), info

    def step(self, actions: ArrayLike) -> tuple[Any, Floats, Bools, Bools, Info]:
        step = self.session.step(actions, self._info)
        self._states = step[0]
        return self._observe(step[0]), *step[1:]

    def _step_cap(self) -> int:
        return int(self.session.max_steps)

    def close_extras(self, **_: Any) -> None:
        self._release()

    def _layout(self) -> Layout:
        return self.client.layout(self.session.layout, self.session.world)

    def _evaluate(self, fields: dict[str, Any]) -> Response:
        return self.client.evaluate(
            self._layout(), **{"max_steps": self.session.max_steps} | fields
        )


def _rows(client: Client, layout: AnyLayout, observation: Observation | None) -> Rows | None:
    if observation is None:
        return None
    return client.layout(layout_id(client._connection, layout)).observations(observation)


def _release(client: Client, session: VectorSession) -> None:
    """A vector session uses memory on the server, so delete it even if `close` is forgotten."""
    with client, suppress(Error):
        session.delete()
