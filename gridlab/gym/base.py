"""What the local and the remote environments share: spaces, rendering and the table `P`."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Box, Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from gridlab.errors import Error
from gridlab.observations import Rows
from gridlab.responses import Floats, Ints, Response

if TYPE_CHECKING:
    from rlcore.pictures.frames import Painter

Outcome = tuple[float, int, float, bool]
Outcomes = dict[int, dict[int, list[Outcome]]]
Seeds = int | Sequence[int | None] | None
Frame = NDArray[np.uint8]


class _Rendered:
    metadata: dict[str, Any]
    render_mode: str | None

    def _set_render_mode(self, mode: str | None) -> None:
        if mode not in (None, *(modes := self.metadata["render_modes"])):
            raise Error(f"render_mode is {mode!r}; use None or one of {', '.join(modes)}")
        self.render_mode = mode

    @cached_property
    def _painter(self) -> "Painter":
        # These imports are slow, and only frames need them.
        from rlcore.pictures.frames import Painter, cells_of
        from rlcore.worlds.coordinates import state_map
        from rlcore.worlds.tiles import DEFAULT_TILES, ITEM_TILES

        layout = self._layout()
        tiles = DEFAULT_TILES | ITEM_TILES | (layout.tiles or {})
        kinds = {symbol: dict(tile)["kind"] for symbol, tile in tiles.items()}
        cells = layout.cells
        if cells is None and layout.grid is None:
            sent = vars(layout).get("json")
            places = sent["state_map"] if sent else asdict(state_map(layout))
            cells = cells_of(places, layout.n_states)
        return Painter(layout.n_states, layout.grid, kinds, cells, layout.goals)

    def _layout(self) -> Any:
        """The layout to draw: the core's own, or one that a server has sent."""
        raise NotImplementedError


class _Observed:
    """The agent observes a state's number or, with `observation=`, its row of `observations`."""

    _rows: Rows | None = None

    @property
    def observations(self) -> Rows:
        """(states, features) the observation of every state."""
        if self._rows is None:
            raise AttributeError('for `observations`, give `observation`, such as "coordinates"')
        return self._rows.copy()

    def evaluate(self, policy: str | None = None, **fields: Any) -> Response:
        """Grade a policy exactly, as in `evaluate(q=network(observations))`.

        It takes `actions`, `probabilities` and options such as `gamma`, as `Client.evaluate` does.
        """
        for name, value in fields.items():
            if hasattr(value, "detach"):  # A PyTorch tensor may carry gradients, or be on a GPU.
                value = value.detach().cpu()
            fields[name] = np.asarray(value) if hasattr(value, "__array__") else value
        return self._evaluate({"policy": policy, **fields})

    def _evaluate(self, fields: dict[str, Any]) -> Response:
        raise NotImplementedError

    def _space(self, n_states: int) -> Box | Discrete:
        if (rows := self._rows) is None:
            return Discrete(n_states)
        return Box(min(0.0, float(rows.min())), max(1.0, float(rows.max())), rows.shape[1:])

    def _observe(self, states: int | Ints) -> Any:
        return states if self._rows is None else self._rows.take(states, axis=0)


class _Settable:
    """The attributes that Gymnasium, or a user, sets after an environment has been made."""

    _spec: EnvSpec | None = None
    _next_seed: int | None = None  # For the next reset that is given no seed.

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        """Add the step cap, which depends on the layout. Loggers record specs, so drop a token."""
        if spec:
            kwargs = {name: value for name, value in spec.kwargs.items() if name != "token"}
            spec = replace(spec, kwargs=kwargs, max_episode_steps=self._step_cap() or None)
        self._spec = spec

    @property
    def np_random(self) -> np.random.Generator:
        generator: np.random.Generator = super().np_random  # type: ignore[misc]
        return generator

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random: np.random.Generator | None = generator
        self._np_random_seed: int | None = -1  # This is Gymnasium's mark for an unknown seed.
        self._use_generator(generator)

    def _use_generator(self, generator: np.random.Generator) -> None:
        self._next_seed = int(generator.integers(2**52))

    def _seed_or_next(self, seed: int | None) -> int | None:
        waiting, self._next_seed = self._next_seed, None
        return waiting if seed is None else seed

    def _step_cap(self) -> int:
        raise NotImplementedError


class SingleEnv(_Rendered, _Observed, _Settable, gymnasium.Env[Any, Any]):
    """One copy of a layout. A subclass adds `reset`, `step` and the methods that are missing."""

    metadata = {"render_modes": ["ansi", "human", "rgb_array"], "render_fps": 4}  # noqa: RUF012

    def _set_spaces(self, n_states: int, n_actions: int) -> None:
        self.observation_space, self.action_space = self._space(n_states), Discrete(n_actions)
        self._shape = n_states, n_actions

    def render(self) -> Any:
        """A frame for `rgb_array`. Otherwise text, which `human` prints and does not return."""
        if self.render_mode == "rgb_array":
            return self._painter.frame(self.s)
        return print(self._text()) if self.render_mode == "human" else self._text()

    @cached_property
    def P(self) -> Outcomes:
        """`P[state][action]` lists `(probability, next state, reward, terminated)`.

        The list is empty for an action that is not available. A wall leads to itself, so that a
        loop over all the states works.
        """
        table = _outcomes_by_state(*self._shape, self._mdp.transitions)
        for state, row in table.items():
            if not any(row.values()):
                table[state] = {action: [(1.0, state, 0.0, True)] for action in row}
        return table

    @property
    def initial_state_distrib(self) -> Floats:
        start: Floats = self._mdp.start
        return start

    @property
    def s(self) -> int | None:
        """The agent's state, or `None` before the first reset."""
        raise NotImplementedError

    @property
    def _mdp(self) -> Any:
        raise NotImplementedError

    def _text(self) -> str:
        raise NotImplementedError


class ManyEnvs(_Rendered, _Observed, _Settable, VectorEnv[Any, ArrayLike, NDArray[Any]]):
    """Many copies of a layout. A subclass adds `reset` and `step`, which set `_states`."""

    metadata = {  # noqa: RUF012
        "autoreset_mode": AutoresetMode.NEXT_STEP,
        "render_modes": ["rgb_array"],
        "render_fps": 4,
    }
    _states: Ints | None = None

    def _set_spaces(self, num_envs: int, n_states: int, n_actions: int) -> None:
        self.num_envs = num_envs
        self.single_observation_space = self._space(n_states)
        self.single_action_space = Discrete(n_actions)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def _first_seed(self, seed: Seeds) -> int | None:
        if not isinstance(seed, Sequence):
            return self._seed_or_next(seed)
        first = seed[0] if seed else None
        if list(seed) != [None if first is None else first + i for i in range(self.num_envs)]:
            raise Error("give one seed: environment i is then seeded with seed + i")
        return self._seed_or_next(first)

    def render(self) -> tuple[Frame, ...] | None:
        """A frame of each copy."""
        if self.render_mode is None:
            return None
        states = [None] * self.num_envs if self._states is None else self._states
        return tuple(map(self._painter.frame, states))


def step_cap(max_steps: int | None, max_episode_steps: int | None) -> int | None:
    """`max_episode_steps` is Gymnasium's name for the step cap, with -1 for none."""
    if max_episode_steps is None:
        return max_steps
    if max_steps not in (None, max_episode_steps):
        raise Error("`max_steps` and `max_episode_steps` mean the same; give one of them")
    return max(max_episode_steps, 0)


def refuse_options(options: Mapping[str, Any] | None) -> None:
    if options:
        raise Error(f"a gridlab environment has no reset option {next(iter(options))!r}; remove it")


def _outcomes_by_state(n_states: int, n_actions: int, transitions: Any) -> Outcomes:
    """An MDP's columns, in the form of Gymnasium's `P`."""
    table: Outcomes = {s: {action: [] for action in range(n_actions)} for s in range(n_states)}
    names = ("state", "action", "probability", "next_state", "reward", "terminated")
    columns = (getattr(transitions, name).tolist() for name in names)
    for state, action, probability, next_state, reward, terminated in zip(*columns, strict=True):
        table[state][action].append((probability, next_state, reward, terminated))
    return table
