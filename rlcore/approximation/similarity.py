"""How features see a world: which states look alike, and how an update at one state spreads."""

from dataclasses import dataclass

import numpy as np
from pydantic import ConfigDict

from rlcore.arrays import Ints, Longs
from rlcore.refusal import Refusal
from rlcore.spec import Spec, Whole
from rlcore.view import FloatColumn, IntColumn, View
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.features.kinds import Features, in_words
from rlcore.worlds.features.matrix import FeatureMatrix, chosen_features, feature_matrix
from rlcore.worlds.layout import Layout


class SimilaritySpec(Spec):
    """The features to show, and the state whose update is followed."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"features": {"kind": "tiles", "tilings": 2, "bins": 2}}]}
    )

    features: Features | None = None
    """By default, the layout's."""
    state: Whole | None = None
    """By default, the first start."""


@dataclass(frozen=True)
class Similarity(View):
    description: str
    """The features in a few words."""
    n_features: int
    n_active: int
    """The most features that are not 0 in one state."""
    n_distinct: int
    """How many of the states where the agent acts it can tell apart."""
    alike: IntColumn
    """A number for each state. States with the same number have the same features. It is −1 where
    the agent never acts."""
    state: int
    spread: FloatColumn
    """How far each state's estimate moves when an update moves that of `state` by 1. It is `null`
    where the agent never acts."""
    notes: list[str]


def similarity(layout: Layout, spec: SimilaritySpec, world_number: int = 0) -> Similarity:
    table = compile_layout(layout, world_number).table
    features = chosen_features(layout, spec.features)
    matrix = feature_matrix(layout, features)
    state = int(table.starts[0]) if spec.state is None else spec.state
    if not 0 <= state < table.n_states:
        detail = f"there is no state {state}; the states are 0 to {table.n_states - 1}"
        raise Refusal("invalid_field", detail, "state")

    alike = np.full(table.n_states, -1, np.int32)
    alike[table.acts] = _numbered_rows(matrix, np.flatnonzero(table.acts))
    x = matrix.sparse()
    products, notes = x @ x[[state]].toarray()[0], []
    if not table.acts[state]:
        notes.append("The agent never acts in this state, so it is never updated.")
    elif not products[state]:
        notes.append("All the features of this state are 0, so an update there changes nothing.")
    spread = np.zeros(table.n_states) if notes else products / products[state]
    return Similarity(
        description=in_words(features),
        n_features=matrix.n_features,
        n_active=matrix.n_active,
        n_distinct=int(alike.max()) + 1,
        alike=alike,
        state=state,
        spread=np.where(table.acts, spread, np.nan),
        notes=notes,
    )


def _numbered_rows(matrix: FeatureMatrix, states: Longs) -> Ints:
    """Number the different rows of these states from 0, in the order in which they first occur."""
    # Adding 0 turns −0.0 into 0.0, whose bytes differ.
    parts = [each[states] + 0 for each in (matrix.indices, matrix.values) if len(each) > 1]
    if not parts or not len(states):
        return np.zeros(len(states), np.int32)
    rows = np.hstack([part.view(np.uint8) for part in parts])
    keys = rows.view(f"V{rows.shape[1]}").ravel()
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first)).astype(np.int32)[which]
