"""The weights with which a linear learner begins."""

from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator

from rlcore.refusal import Refusal
from rlcore.spec import MAX_REWARD, numbers

Weights = float | list[float] | list[list[float]]


def _read_weights(value: Any) -> Any:
    weights = numbers(value)
    if not weights.size or not (np.abs(weights) <= MAX_REWARD).all():
        raise ValueError(f"give a number or a list of them, from {-MAX_REWARD:g} to {MAX_REWARD:g}")
    return weights.item() if weights.size == 1 else weights.tolist()


InitialWeights = Annotated[Weights, BeforeValidator(_read_weights)]


def check_weights_fit(weights: Weights, shape: tuple[int, ...]) -> None:
    """A learner's weights have the shape (features,) or (actions, features)."""
    if (given := np.shape(weights)) not in ((), shape[-1:], shape):
        found = " rows of ".join(f"{size:,}" for size in given)
        detail = f"`initial_weights` has {found} numbers; give one number, or one for each of the"
        detail += f" {shape[-1]:,} features"
        if len(shape) > 1:
            detail += f", or such a row for each of the {shape[0]} actions"
        raise Refusal("invalid_field", detail, "initial_weights")
