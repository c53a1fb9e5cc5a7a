"""Jack's car rental, as in Sutton and Barto's example 4.2."""

from math import exp, factorial, fsum

import numpy as np

from rlcore.arrays import Floats
from rlcore.worlds.layout import Layout
from rlcore.worlds.outcomes import Outcomes

MOST_CARS = 20  # At each site. Cars beyond this number leave the problem.
RENT, MOVING_COST = 10, 2
MOVES = np.arange(-5, 6)  # Cars moved from the first site to the second by each action.
SIZE = MOST_CARS + 1
DESCRIPTION = (
    "Sutton and Barto, example 4.2: move cars between two rental sites overnight. Rows are the "
    "cars at the first site, from 20 down to 0, and columns are the cars at the second."
)

_FIRST, _SECOND = np.divmod(np.arange(SIZE**2), SIZE)  # (states,) the cars at each site
AVAILABLE = (_FIRST[:, None] >= MOVES) & (_SECOND[:, None] >= -MOVES)  # (states, actions)


def car_rental() -> Layout:
    """The state is `21 * cars at the first site + cars at the second`."""
    state, action = np.nonzero(AVAILABLE)
    moved = MOVES[action]
    first = np.minimum(_FIRST[state] - moved, MOST_CARS)
    second = np.minimum(_SECOND[state] + moved, MOST_CARS)
    chance_1, income_1 = _day(requests=3, returns=3)
    chance_2, income_2 = _day(requests=4, returns=2)
    # The sites are independent. Both arrays have the shape (pairs, first site, second site).
    probability = chance_1[first, :, None] * chance_2[second, None, :]
    profit_1 = income_1[first] - MOVING_COST * np.abs(moved)[:, None]
    reward = profit_1[:, :, None] + income_2[second, None, :]
    outcomes = Outcomes(
        counts=AVAILABLE * np.int64(SIZE**2),
        probability=probability.ravel(),
        next_state=np.tile(np.arange(SIZE**2, dtype=np.int32), len(state)),
        reward=reward.ravel(),
        terminated=np.zeros(reward.size, np.bool_),
    )
    return Layout(
        name="car-rental",
        description=DESCRIPTION,
        table=outcomes,
        state_names=[f"{one} and {two} cars" for one, two in zip(_FIRST, _SECOND, strict=True)],
        cells=np.column_stack([MOST_CARS - _FIRST, _SECOND]).tolist(),
        coordinates={"first_site": _FIRST, "second_site": _SECOND},
        action_names=[f"move {move}" for move in MOVES],
        max_steps=100,
        gamma=0.9,
    )


def _day(requests: float, returns: float) -> tuple[Floats, Floats]:
    """One site's day, given the mean numbers of requests and returns.

    The results are indexed by the cars in the morning and the cars in the evening. They are the
    probability of that evening, and the expected income of such a day.
    """
    chance, income = np.zeros((2, SIZE, SIZE))
    back = [np.array(_poisson(returns, most=MOST_CARS - left)) for left in range(SIZE)]
    for cars in range(SIZE):
        for rented, probability in enumerate(_poisson(requests, most=cars)):
            left = cars - rented
            chance[cars, left:] += probability * back[left]
            income[cars, left:] += probability * back[left] * RENT * rented
    return chance, income / chance


def _poisson(mean: float, most: int) -> list[float]:
    """The probabilities of 0 to `most`, where `most` also stands for every larger number."""
    terms = [exp(-mean) * mean**count / factorial(count) for count in range(60)]
    return [*terms[:most], fsum(terms[most:])]
