"""Gymnasium's `Env` and `VectorEnv`, over a session's socket."""

import weakref
from contextlib import suppress
from functools import cached_property
from typing import Any, SupportsIndex

import gymnasium
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from gridlab.answers import Bools, Floats, Ints
from gridlab.client import Client
from gridlab.errors import Error
from gridlab.layouts import Layout
from gridlab.results import Mdp
from gridlab.sessions import Info, Session, VectorSession

Outcome = tuple[float, int, float, bool]


class RemoteEnv(gymnasium.Env[Any, Any]):
    """A layout on a gridlab server. After `close`, `session` still reads its finished episodes."""

    metadata = {"render_modes": ["ansi", "human"], "render_fps": 4}  # noqa: RUF012

    def __init__(
        self,
        layout: str | Layout,
        url: str | None = None,
        token: str | None = None,
        max_steps: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise Error(
                f"render_mode is {render_mode!r}; use 'ansi' or 'human', which are text, "
                "or call `env.unwrapped.session.picture()`"
            )
        self.render_mode = render_mode
        self.client = Client(url, token)
        self.session: Session = self.client.start_session(layout, max_steps)
        self.observation_space = Discrete(self.session.observation_space.n)
        self.action_space = Discrete(self.session.action_space.n)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, Info]:
        _refuse_options(options)
        super().reset(seed=seed)
        answer = self.session.reset(seed)
        if self.render_mode == "human":
            self.render()
        return answer

    def step(self, action: SupportsIndex | str) -> tuple[int, float, bool, bool, Info]:
        answer = self.session.step(action)
        if self.render_mode == "human":
            self.render()
        return answer

    def render(self) -> Any:
        """The grid as text: printed for `human`, and returned otherwise."""
        text = self.session.render()
        return print(text) if self.render_mode == "human" else text

    def close(self) -> None:
        self.session.close()

    @property
    def s(self) -> int | None:
        """The agent's state. It is the server's, so it cannot be set."""
        return self.session.refresh().observation

    @cached_property
    def P(self) -> dict[int, dict[int, list[Outcome]]]:
        """`P[state][action]` lists `(probability, next state, reward, terminated)`.

        Walls absorb, so that a loop over all the states works.
        """
        states, actions = range(self.session.observation_space.n), self.session.action_space.n
        table: dict[int, dict[int, list[Outcome]]] = {
            state: {action: [] for action in range(actions)} for state in states
        }
        columns = self._mdp.transitions.json
        names = ("state", "action", "probability", "next_state", "reward", "terminated")
        for state, action, p, to, reward, ends in zip(*map(columns.get, names), strict=True):
            table[state][action].append((p, to, reward, ends))
        for wall in set(states) - set(self._mdp.json["states"]):
            table[wall] = {action: [(1.0, wall, 0.0, True)] for action in range(actions)}
        return table

    @property
    def initial_state_distrib(self) -> Floats:
        return self._mdp.start

    @cached_property
    def _mdp(self) -> Mdp:
        return self.client.layout(self.session.layout).mdp()


class RemoteVectorEnv(VectorEnv[Ints, ArrayLike, NDArray[Any]]):
    """Many copies of a layout, stepped by one message. `info=True` adds `prob` and `steps`."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, "render_modes": []}  # noqa: RUF012

    def __init__(
        self,
        layout: str | Layout,
        num_envs: int,
        url: str | None = None,
        token: str | None = None,
        max_steps: int | None = None,
        max_episode_steps: int | None = None,
        info: bool = False,
    ) -> None:
        if max_episode_steps is not None:  # Gymnasium's name for it, with -1 for no cap.
            if max_steps is not None:
                raise Error("`max_steps` and `max_episode_steps` mean the same; give one of them")
            max_steps = max(max_episode_steps, 0)
        self.client = Client(url, token)
        self.session = self.client.start_vector_session(layout, num_envs, max_steps)
        self._release = weakref.finalize(self, _release, self.client, self.session)
        self._info = info
        self.num_envs = num_envs
        self.single_observation_space = Discrete(self.session.observation_space.n)
        self.single_action_space = Discrete(self.session.action_space.n)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(
        self, *, seed: int | list[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Ints, Info]:
        _refuse_options(options)
        if isinstance(seed, list):
            if not seed or seed != [seed[0] + i for i in range(self.num_envs)]:
                raise Error("give one seed: environment i is then seeded with seed + i")
            seed = seed[0]
        super().reset(seed=seed)
        return self.session.reset(seed, self._info)

    def step(self, actions: ArrayLike) -> tuple[Ints, Floats, Bools, Bools, Info]:
        return self.session.step(actions, self._info)

    def close_extras(self, **_: Any) -> None:
        self._release()


def _release(client: Client, session: VectorSession) -> None:
    """A vector session holds memory on the server, so it goes even if `close` is forgotten."""
    with client, suppress(Error):
        session.delete()


def _refuse_options(options: dict[str, Any] | None) -> None:
    if options:
        raise Error(f"a gridlab environment has no reset option {next(iter(options))!r}; remove it")
