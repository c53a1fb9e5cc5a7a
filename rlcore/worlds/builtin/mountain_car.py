"""The mountain car of Sutton and Barto's example 10.1, on a lattice of positions and velocities."""

import numpy as np

from rlcore.arrays import Floats, Longs
from rlcore.worlds.features.kinds import Tiles
from rlcore.worlds.layout import Layout
from rlcore.worlds.outcomes import Outcomes

_POSITIONS = np.linspace(-1.2, 0.5, 128)
_VELOCITIES = np.arange(-63, 64) / 900  # From −0.07 to 0.07, with exactly 0 in the middle.
_THROTTLES = np.array([-1, 0, 1])

N_STATES = len(_POSITIONS) * len(_VELOCITIES)
DESCRIPTION = (
    "Sutton and Barto, example 10.1, on a lattice: a weak car must swing back and forth to climb "
    "the hill on the right."
)


def mountain_car() -> Layout:
    """The state is `127 * the position's number + the velocity's number`.

    A step lands on one of the four lattice points around the book's result, with bilinear weights.
    So the mean move is the book's.
    """
    position = np.repeat(_POSITIONS, len(_VELOCITIES))  # (states,)
    velocity = np.tile(_VELOCITIES, len(_POSITIONS))
    # The cosine is rounded, because its last bit differs between machines.
    slope = np.round(np.cos(3 * position), 10)[:, None]
    new_velocity = np.clip(velocity[:, None] + 0.001 * _THROTTLES - 0.0025 * slope, -0.07, 0.07)
    new_position = np.clip(position[:, None] + new_velocity, -1.2, 0.5)  # (states, actions)
    new_velocity[new_position == -1.2] = 0
    rows, row_weights = _neighbours(new_position, _POSITIONS)
    columns, column_weights = _neighbours(new_velocity, _VELOCITIES)
    # These have the shape (states, actions, 2 positions, 2 velocities).
    probability = row_weights[..., :, None] * column_weights[..., None, :]
    next_state = rows[..., :, None] * len(_VELOCITIES) + columns[..., None, :]
    arrives = np.broadcast_to((new_position == 0.5)[..., None, None], probability.shape)
    possible = probability > 0
    outcomes = Outcomes(
        counts=possible.sum(axis=(2, 3)),
        probability=probability[possible],
        next_state=next_state[possible].astype(np.int32),
        reward=np.full(np.count_nonzero(possible), -1.0),
        terminated=arrives[possible],
    )
    is_start = (velocity == 0) & (position >= -0.6) & (position <= -0.4)
    return Layout(
        name="mountain-car",
        description=DESCRIPTION,
        table=outcomes,
        start=is_start / np.count_nonzero(is_start),
        goals=np.flatnonzero(position == 0.5),
        coordinates={"position": position, "velocity": velocity},
        features=Tiles(kind="tiles", tilings=8, bins=8),
        action_names=["reverse", "coast", "forward"],
        max_steps=0,
        gamma=1,
    )


def _neighbours(values: Floats, lattice: Floats) -> tuple[Longs, Floats]:
    """(..., 2) the lattice points on either side of each value, and weights with that mean."""
    low = np.minimum(np.searchsorted(lattice, values, side="right") - 1, len(lattice) - 2)
    share = (values - lattice[low]) / (lattice[low + 1] - lattice[low])
    return np.stack([low, low + 1], axis=-1), np.stack([1 - share, share], axis=-1)
