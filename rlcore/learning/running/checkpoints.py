"""Labelling a checkpoint, so that it is never resumed by code that did not write it."""

import numpy as np

from rlcore.learning.declared import declarations
from rlcore.learning.lockstep.columns import columns_of
from rlcore.learning.records import Checkpoint
from rlcore.learning.variants import Variant

# Increase this when a checkpoint's arrays change their meaning. A change to what a class declares
# is noticed without it.
CHECKPOINT_VERSION = 7


def _label(variant: Variant) -> bytes:
    algorithm = variant.algorithm
    code = algorithm.code
    declared = " ".join(declarations(code) if algorithm.planner else columns_of(code).fields)
    return f"{CHECKPOINT_VERSION} {algorithm.name} {algorithm.digest}: {declared}".encode()


def new_checkpoint(variant: Variant) -> Checkpoint:
    return {"label": np.frombuffer(_label(variant), np.uint8)}


def can_resume(checkpoint: Checkpoint, variant: Variant) -> bool:
    return "label" in checkpoint and checkpoint["label"].tobytes() == _label(variant)
