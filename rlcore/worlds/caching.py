"""Faster stepping that uses more memory, for an environment that has a process to itself."""

from bisect import bisect_right
from itertools import accumulate

from rlcore.worlds.compiler import World
from rlcore.worlds.environment import Environment, Step

_MOST_PAIRS, _MOST_OUTCOMES_EACH = 50_000, 16


class CachingEnvironment(Environment):
    """Takes the same steps as `Environment`.

    Reading single values from numpy arrays is most of the cost of a step. So the outcomes of each
    state and action are kept as Python objects after their first use.
    """

    __slots__ = ("_outcomes",)

    def __init__(self, world: World, max_steps: int | None) -> None:
        super().__init__(world, max_steps)
        # For each state and action: the cumulative probabilities, and the steps between them.
        self._outcomes: dict[tuple[int, int | str], tuple[list[float], list[Step]]] = {}

    def step(self, action: int | str) -> Step:
        pair = self.state, action
        cached = self._outcomes.get(pair)
        if cached is None or not self.running or self.steps + 1 == self.max_steps:
            step = super().step(action)  # It refuses a wrong step, and truncates at the cap.
            if cached is None and isinstance(action, int) and len(self._outcomes) < _MOST_PAIRS:
                self._remember(pair[0], action)
            return step
        step = cached[1][bisect_right(cached[0], self._rng.random())]
        self.state, self.running = step.observation, not step.terminated
        self.steps += 1
        return step

    def _remember(self, state: int, action: int) -> None:
        table = self.world.table
        first, stop = table.offsets[state * table.n_actions + action :][:2]
        if stop - first <= _MOST_OUTCOMES_EACH and not self._noise:
            columns = table.next_state, table.reward, table.terminated, table.probability
            rows = zip(*(column[first:stop].tolist() for column in columns), strict=True)
            steps = [Step(to, reward, ends, False, chance) for to, reward, ends, chance in rows]
            bounds = list(accumulate(step.probability for step in steps[:-1]))
            self._outcomes[state, action] = bounds, steps
