"""The feature matrix, which has the row x(s) for each state s."""

import hashlib
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from rlcore.arrays import Floats, Ints
from rlcore.cache import remember
from rlcore.refusal import Refusal, quoted
from rlcore.stopping import raise_if_stopped
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.coordinates import coordinates_of
from rlcore.worlds.features.kinds import (
    MAX_FEATURES,
    AnyFeatures,
    Basis,
    GivenFeatures,
    Groups,
    OfCoordinates,
    Tiles,
)
from rlcore.worlds.layout import Layout

MAX_ENTRIES = 30_000_000  # The states times the features that are active in each.
_ROUNDING = 1e-9  # A state on the edge between two bins belongs to the upper one.


@dataclass(frozen=True, eq=False)
class FeatureMatrix:
    """Only the active features are kept: x(s)[indices[s, k]] is values[s, k], and the rest are 0.

    An array whose rows would all be equal has only one. So tiles have one row of `values`, all 1,
    and a Fourier basis has one row of `indices`. It is cached and shared, so never change it.
    """

    n_states: int
    n_features: int
    indices: Ints  # (states or 1, active)
    values: Floats  # (states or 1, active)

    @property
    def n_active(self) -> int:
        return int(self.indices.shape[1])

    @property
    def nbytes(self) -> int:
        return self.indices.nbytes + self.values.nbytes

    @cached_property
    def largest_square(self) -> float:
        """The largest x(s)·x(s). An update removes at most α times this share of an error."""
        return float(np.square(self.values).sum(axis=1).max())

    def sparse(self) -> Any:
        """(states, features) as one of SciPy's sparse arrays."""
        shape = self.n_states, self.n_active
        values, indices = (np.broadcast_to(each, shape) for each in (self.values, self.indices))
        offsets = np.arange(self.n_states + 1, dtype=np.int32) * self.n_active
        return csr_array(
            (values.flatten(), indices.flatten(), offsets), (self.n_states, self.n_features)
        )


class FeatureCounts(NamedTuple):
    n_features: int
    n_active: int  # The most that are not 0 in one state.


def chosen_features(layout: Layout, features: AnyFeatures | None) -> AnyFeatures:
    """The features that were asked for, or else the layout's."""
    if chosen := features or layout.features:
        return chosen
    example = '{"kind": "tiles", "tilings": 4, "bins": 4}'
    detail = f"this layout has no features of its own; give `features`, such as {example}"
    raise Refusal("bad_features", detail, "features")


def count_features(layout: Layout, features: AnyFeatures) -> FeatureCounts:
    """Refuse features that do not fit the layout or are too many, without building them."""
    if isinstance(features, GivenFeatures):
        _check_height(layout, features.rows)
        n_features = features.rows.shape[1]
        n_active = max(1, int(np.count_nonzero(features.rows, axis=1).max()))
    elif isinstance(features, Basis):
        n_features = n_active = (features.order + 1) ** len(_scaled(layout, features))
    else:
        bins, tiled = _bins(features, list(_scaled(layout, features))), isinstance(features, Tiles)
        n_active = features.tilings if isinstance(features, Tiles) else 1
        n_features = n_active * math.prod(count + tiled for count in bins)
    fix = "use fewer, or name fewer coordinates in `of`"
    if n_features > MAX_FEATURES:
        count = f"{n_features:,}" if n_features < 10**15 else "over 10¹⁵"
        detail = f"these would be {count} features, and the limit is {MAX_FEATURES:,}; {fix}"
        raise Refusal("too_large", detail, "features")
    if layout.n_states * n_active > MAX_ENTRIES:
        detail = (
            f"{n_active:,} features would be active in each of {layout.n_states:,} states, and "
            f"the limit is {MAX_ENTRIES:,} in all; {fix}"
        )
        raise Refusal("too_large", detail, "features")
    return FeatureCounts(n_features, n_active)


def feature_matrix(layout: Layout, features: AnyFeatures) -> FeatureMatrix:
    """For a family, give the family and not one of its worlds. They all share one matrix."""
    return remember(
        ("features", features_digest(layout, features)), lambda: _build(layout, features)
    )


def features_digest(layout: Layout, features: AnyFeatures) -> str:
    """The key under which results that depend on the layout and its features are cached."""
    described = layout.digest, features.model_dump(exclude={"rows"}), [*(layout.coordinates or {})]
    digest = hashlib.sha256(repr(described).encode())
    arrays = [*(layout.coordinates or {}).values()]
    for array in [features.rows] if isinstance(features, GivenFeatures) else arrays:
        digest.update(repr(array.shape).encode() + array.tobytes())
    return digest.hexdigest()


def scaled_coordinates(layout: Layout, names: list[str] | None = None) -> dict[str, Floats]:
    """(states,) each named coordinate, or else each that is not constant, scaled to 0…1.

    The scale spans the states where the agent acts. In a family, it spans all the states.
    """
    coordinates = coordinates_of(layout)
    # By default, a horizon's `t` must not be all that is seen of a table's many states.
    has_only_t = layout.horizon and len(coordinates) == 1 and layout.n_places > 1
    if not coordinates or (has_only_t and not names):
        detail = (
            "this table has no coordinates; add `coordinates` to the layout, or give features "
            'as {"kind": "matrix", "rows": …}'
        )
        raise Refusal("bad_features", detail, "features")
    for name in names or []:
        if name not in coordinates:
            known = ", ".join(map(quoted, coordinates))
            detail = f"there is no coordinate {quoted(name)}; this layout has {known}"
            raise Refusal("bad_features", detail, "features.of")
        if names and names.count(name) > 1:
            raise Refusal("bad_features", f"`of` names {quoted(name)} twice", "features.of")
    acts = None if layout.family else compile_layout(layout).table.acts
    scaled = {}
    for name in names or coordinates:
        values = coordinates[name].astype(np.float64)
        spanned = values[acts] if acts is not None and acts.any() else values
        low, span = spanned.min(), np.ptp(spanned)
        if span or names:
            scaled[name] = np.clip((values - low) / span, 0, 1) if span else np.zeros(len(values))
    return scaled


def coordinate_matrix(layout: Layout) -> FeatureMatrix:
    """The scaled coordinates themselves, as a network's input."""
    if not (scaled := scaled_coordinates(layout)):
        raise Refusal("bad_features", "all of this layout's coordinates are constant", "features")
    return _dense(np.column_stack([*scaled.values()]))


def _scaled(layout: Layout, features: OfCoordinates) -> dict[str, Floats]:
    return scaled_coordinates(layout, features.of)


def _check_height(layout: Layout, rows: Floats) -> None:
    """With a horizon, the same rows may serve for every step."""
    if len(rows) not in (layout.n_states, layout.base_states):
        detail = (
            f"`rows` has {len(rows):,} rows; give one for each of the {layout.n_states:,} states"
        )
        if layout.horizon:
            detail += f", or for each of the {layout.base_states:,} without the horizon"
        detail += ", walls included" if layout.is_grid else ""
        raise Refusal("bad_features", detail, "features.rows")


def _bins(features: Groups | Tiles, names: list[str]) -> list[int]:
    if isinstance(features.bins, int):
        return [features.bins] * len(names)
    if len(features.bins) != len(names):
        detail = (
            f"`bins` has {len(features.bins)} numbers; give one number, or one for each of the "
            f"coordinates {', '.join(map(quoted, names))}"
        )
        raise Refusal("bad_features", detail, "features.bins")
    return features.bins


def _build(layout: Layout, features: AnyFeatures) -> FeatureMatrix:
    n_states, (n_features, n_active) = layout.n_states, count_features(layout, features)
    if isinstance(features, GivenFeatures):
        return _given(features.rows, n_active, repeats=n_states // len(features.rows))
    scaled = _scaled(layout, features)
    if isinstance(features, Basis):
        return _dense(_basis(features, [*scaled.values()], n_states))
    tiling = np.arange(n_active)
    # The last coordinate changes fastest in a feature's number, and the tiling slowest.
    indices = np.tile(tiling.astype(np.int32), (n_states, 1))
    for j, (u, bins) in enumerate(zip(scaled.values(), _bins(features, [*scaled]), strict=True)):
        raise_if_stopped()
        shift = tiling * (2 * j + 1) % n_active / n_active
        count = bins + isinstance(features, Tiles)
        place = (u[:, None] * bins + (shift + _ROUNDING)).astype(np.int32)
        indices = indices * np.int32(count) + np.minimum(place, count - 1)
    return FeatureMatrix(n_states, n_features, indices, np.ones((1, n_active)))


def _basis(features: Basis, scaled: list[Floats], n_states: int) -> Floats:
    """(states, features) cos(π c·u) or Π uⱼ^cⱼ, for every c with entries from 0 to the order."""
    is_fourier, orders = features.kind == "fourier", np.arange(features.order + 1)
    rows = np.full((n_states, 1), 0.0 if is_fourier else 1.0)
    for u in scaled:
        raise_if_stopped()
        if is_fourier:
            rows = rows[:, :, None] + np.outer(u, orders)[:, None, :]
        else:
            rows = rows[:, :, None] * np.vander(u, len(orders), increasing=True)[:, None, :]
        rows = rows.reshape(n_states, -1)
    # The cosine is rounded, because its last bit differs between machines.
    return np.cos(np.pi * rows).round(12) if is_fourier else rows


def _given(rows: Floats, n_active: int, repeats: int) -> FeatureMatrix:
    if n_active == rows.shape[1]:
        return _dense(np.tile(rows, (repeats, 1)))
    # A row with fewer active features than others is filled up with some of its zeros.
    indices = np.argsort(rows == 0, axis=1, kind="stable")[:, :n_active].astype(np.int32)
    values = np.take_along_axis(rows, indices, axis=1)
    indices, values = np.tile(indices, (repeats, 1)), np.tile(values, (repeats, 1))
    return FeatureMatrix(len(values), rows.shape[1], indices, values)


def _dense(rows: Floats) -> FeatureMatrix:
    n_states, n_features = rows.shape
    indices = np.arange(n_features, dtype=np.int32)[None]
    return FeatureMatrix(n_states, n_features, indices, np.ascontiguousarray(rows))
