"""The sentences that say why a number is missing."""

import numpy as np

from rlcore.arrays import Floats

LOSES = "may loop for ever and lose reward without bound"
GAINS = "can reach a cycle that pays more than 0, and gain without bound"
CANCELS = "may loop for ever on rewards that have no total"
TOO_COSTLY = "would take more than the work limit, or more range than floating point has"
NO_WAY_OUT = (
    "no goal can be reached for certain, nor any other end, so the rewards have no finite total"
)
CANCELLING_CYCLE = (
    "At γ = 1 some cycle has rewards that cancel. Going round it for ever has no total, so the "
    "values are the best of the policies that do not."
)


def counted(states: int) -> str:
    return "1 state" if states == 1 else f"{states:,} states"


def policy_notes(values: Floats, unknown: int) -> list[str]:
    """Say why some of a policy's values are not finite. `values` must leave out the walls."""
    causes = {
        LOSES: int(np.sum(values == -np.inf)),
        GAINS: int(np.sum(values == np.inf)),
        CANCELS: int(np.isnan(values).sum()) - unknown,
    }
    notes = [
        f"At γ = 1 the value of {counted(count)} is null: from there the policy {cause}."
        for cause, count in causes.items()
        if count > 0
    ]
    return notes + [f"The value of {counted(unknown)} is null: it {TOO_COSTLY}."] * (unknown > 0)
