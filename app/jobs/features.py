"""The route that shows how a linear learner's features see its world."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from app.http.context import Context
from app.http.openapi import schemas
from app.jobs.reading import Results
from app.jobs.results import Index, Job
from rlcore.approximation.similarity import Similarity, SimilaritySpec, similarity
from rlcore.refusal import Refusal

router = APIRouter(prefix="/jobs/{id}", tags=["results"])

State = Annotated[int | None, Query(ge=0, le=2**31, description="By default, the first start.")]


def _similarity(job: Results, number: int, state: int | None) -> Similarity:
    variant = job.variant(number)
    if variant.features is None:
        raise Refusal("not_found", f"`{variant.algorithm.name}` has no features", "variant")
    spec = SimilaritySpec(features=variant.features.spec, state=state)
    return similarity(job.layout(number), spec, variant.world_of(0) or 0)


@router.get("/features", **schemas(Similarity))
async def get_job_features(
    context: Context, job: Job, variant: Index = 0, state: State = None
) -> Response:
    """Which states look alike to a variant, and how an update at one state spreads."""
    return await context.respond(_similarity, job, variant, state)
