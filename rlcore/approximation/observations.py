"""What a network sees of each state: its scaled coordinates, or its features."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict

from rlcore.arrays import Ints
from rlcore.spec import Spec, scalar
from rlcore.view import FloatRows, View, described_as
from rlcore.worlds.features.kinds import AnyFeatures, read_features
from rlcore.worlds.features.matrix import chosen_features, coordinate_matrix, feature_matrix
from rlcore.worlds.layout import Layout

_NAMES = ("coordinates", "features")


def _read_observation(value: Any) -> Any:
    if not isinstance(value := scalar(value), str):
        return read_features(value)
    if value not in _NAMES:
        raise ValueError('give "coordinates", "features" for the layout\'s own, or a features spec')
    return value


class ObservationSpec(Spec):
    """What to observe of each state."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"observation": "coordinates"}]})

    observation: Annotated[
        Literal["coordinates", "features"] | AnyFeatures, BeforeValidator(_read_observation)
    ] = "features"
    """`coordinates`, which are scaled to 0…1; `features`, for the layout's own; or other ones."""

    @property
    def features(self) -> AnyFeatures | None:
        return None if isinstance(self.observation, str) else self.observation


@dataclass(frozen=True)
class Observations(View):
    """Entry `indices[s][k]` of state s's observation is `values[s][k]`, and the others are 0.

    If all the rows of `indices` or of `values` would be equal, only one is given.
    """

    n_states: int
    n_features: int
    indices: Annotated[Ints, described_as(list[list[int]])]
    values: FloatRows


def observations_of(layout: Layout, spec: ObservationSpec) -> Observations:
    if spec.observation == "coordinates":
        matrix = coordinate_matrix(layout)
    else:
        matrix = feature_matrix(layout, chosen_features(layout, spec.features))
    return Observations(matrix.n_states, matrix.n_features, matrix.indices, matrix.values)
