"""Routes for features: how they see a world, and what they allow."""

from typing import TypeVar

from fastapi import APIRouter, Response

from app.http import bodies
from app.http.context import Context, RequestContext
from app.http.openapi import schemas
from app.layouts.routes import LayoutId, WorldQuery
from app.layouts.store import find_layout
from app.settings import Settings
from rlcore.approximation.observations import Observations, ObservationSpec, observations_of
from rlcore.approximation.projection import MAX_PROJECTED, Projection, ProjectionSpec, project
from rlcore.approximation.similarity import Similarity, SimilaritySpec, similarity
from rlcore.worlds.features.matrix import FeatureCounts, chosen_features, count_features
from rlcore.worlds.layout import Layout

router = APIRouter(tags=["features"])

Asked = TypeVar("Asked", ProjectionSpec, SimilaritySpec, ObservationSpec)

# The most memory for each active feature of each state, and for each pair of projected features.
_ENTRY_BYTES, _PAIR_BYTES = 64, 80


def _read(
    kind: type[Asked], body: bytes, layout: Layout, settings: Settings
) -> tuple[Asked, FeatureCounts]:
    spec = bodies.parse(kind, body, settings)
    if isinstance(spec, ObservationSpec) and spec.observation == "coordinates":
        return spec, FeatureCounts(0, 0)
    return spec, count_features(layout, chosen_features(layout, spec.features))


async def _posted(context: RequestContext, id: str, kind: type[Asked]) -> tuple[Layout, Asked]:
    """The layout and the body. From then on, the request reserves the features' memory too."""
    layout = (await find_layout(context, id)).layout
    async with context.upload() as body:
        spec, counts = await context.compute(_read, kind, body, layout, context.settings)
    context.memory += _ENTRY_BYTES * layout.n_states * counts.n_active
    if kind is ProjectionSpec:
        context.memory += _PAIR_BYTES * min(counts.n_features, MAX_PROJECTED) ** 2
    return layout, spec


@router.post("/layouts/{id}/projection", **schemas(Projection, ProjectionSpec))
async def project_values(context: Context, id: LayoutId, world: WorldQuery = 0) -> Response:
    """The best fit of a policy's values, TD(0)'s fixed point, and whether TD(0) gets there."""
    layout, spec = await _posted(context, id, ProjectionSpec)
    return await context.respond(project, layout, spec, world)


@router.post("/layouts/{id}/features", **schemas(Similarity, SimilaritySpec))
async def show_features(context: Context, id: LayoutId, world: WorldQuery = 0) -> Response:
    """Which states look alike, and how an update at one state spreads to the others."""
    layout, spec = await _posted(context, id, SimilaritySpec)
    return await context.respond(similarity, layout, spec, world)


@router.post("/layouts/{id}/observations", **schemas(Observations, ObservationSpec))
async def list_observations(context: Context, id: LayoutId) -> Response:
    """Each state's features or scaled coordinates, as the input of a learner of your own."""
    layout, spec = await _posted(context, id, ObservationSpec)
    return await context.respond(observations_of, layout, spec)
