"""Routes for a job's results as JSON, and for its policies in other formats."""

from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from fastapi import APIRouter, Depends, Query, Response

from app.compute.workers import working_bytes
from app.exports.curves import Points, Window
from app.exports.drawings import Drawing, drawing_of
from app.exports.episodes import LIMIT, Limit, Offset, episodes_page
from app.exports.policies import (
    POLICY_FORMATS,
    PictureFields,
    PictureQuery,
    PolicyFormat,
    write_learned_policy,
)
from app.http.context import Context
from app.http.openapi import schemas
from app.jobs import store
from app.jobs.plans import layout_ids, sweeps_sizes
from app.jobs.reading import Results
from app.jobs.views import JobComparison, JobCurve, JobEpisodes, JobPolicy, JobQ, JobSnapshots
from app.layouts.store import find_layout
from app.layouts.views import LayoutView, layout_view
from rlcore.arrays import Floats
from rlcore.exact.solver.optimum import solve
from rlcore.learning.results.fit_lines import projection_of
from rlcore.learning.results.policies import RunPolicy, phase_of, run_policy, run_q, snapshots
from rlcore.learning.variants import Variant
from rlcore.refusal import Refusal
from rlcore.statistics.curves import with_bands
from rlcore.statistics.outputs import improves_policy
from rlcore.statistics.summaries import compare
from rlcore.worlds.compiler import World, count_outcomes

router = APIRouter(prefix="/jobs/{id}", tags=["results"])

Index = Annotated[int, Query(ge=0, le=2**31)]
AnyIndex = Annotated[int | None, Query(ge=0, le=2**31, description="By default, all of them.")]
At = Annotated[int | None, Query(ge=0, le=2**31, description="One of the job's `/snapshots`.")]


def _most_memory(job: Results) -> int:
    """What the work on the largest of the job's worlds needs."""
    layouts = job.distinct_layouts()
    return max(working_bytes(count_outcomes(layout), layout.n_states) for layout in layouts)


async def _results(context: Context, id: str) -> AsyncIterator[Results]:
    row = await context.database.read(store.read, id, context.person)
    stored, *later = [await find_layout(context, each) for each in layout_ids(row.spec)]
    job = Results(
        database=context.database.path,
        id=id,
        spec=row.spec,
        learners=row.learners,
        stored=stored,
        later_layouts=[each.layout for each in later],
        complete=row.status == "succeeded",
    )
    if sweeps_sizes(row.spec):
        context.memory = await context.compute(_most_memory, job)
    try:
        yield job
    finally:  # If the job was deleted meanwhile, the result is incomplete, so this raises a 404.
        await context.database.read(store.read, id, context.person)


Job = Annotated[Results, Depends(_results, scope="function")]


def _layout(job: Results, number: int, run: int) -> LayoutView:
    stored, world = job.stored, job.variant(number, run).world_of(run) or 0
    facts = stored.id, stored.owner, stored.shared, stored.created_at
    return layout_view(*facts, job.layout(number), world)


@router.get("/layout", **schemas(LayoutView))
async def get_run_layout(
    context: Context, job: Job, variant: Index = 0, run: Index = 0
) -> Response:
    """The world in which a run began: the job's layout, with the variant's numbers."""
    return await context.respond(_layout, job, variant, run)


def _policy(
    job: Results,
    number: int,
    run: int,
    at: int | None,
    format: PolicyFormat | Literal["json"],
    query: PictureFields,
) -> bytes:
    at, worlds, variant = job.moment(number, run, at), job.worlds(number, run), job.variant(number)
    stored = replace(job.stored, world=variant.world_of(run))
    read, title = job.reader(number), f"{stored.title}: {job.label(number)}"
    policy, phase = run_policy(worlds, variant, read, run, at), phase_of(variant, read, run, at)
    world, layout = worlds[phase], layout_ids(job.spec)[phase]
    q = run_q(variant, read, run, at) if variant.produces.policy == "greedy" else None
    drawing, origin = (
        _drawing(world, variant, policy, q, _fits(job, variant, run)),
        job.origin(number, run),
    )
    view = JobPolicy(**vars(policy), **vars(origin), at=at, layout=layout, drawing=drawing)
    if at is not None:
        unit = "iteration" if variant.planner else "step" if variant.by_steps else "episode"
        title += f", after {unit} {at:,}"
    return write_learned_policy(world, view, drawing, format, title, query)


def _fits(job: Results, variant: Variant, run: int) -> dict[str, Floats]:
    """What the features of a linear prediction allow, by name."""
    if (found := projection_of(variant, job.stored.layout, run)) is None:
        return {}
    fixed_point = "TD's fixed point" + ("" if found.stable else " (unstable)")
    fits = {"best fit": found.best, fixed_point: found.fixed_point}
    return {name: fit.values for name, fit in fits.items() if fit}


def _drawing(
    world: World, variant: Variant, policy: RunPolicy, q: Floats | None, fits: dict[str, Floats]
) -> Drawing:
    predicts = not improves_policy(variant.produces) and policy.estimates is not None
    has_max_q = variant.algorithm.has_q and not variant.planner
    return drawing_of(
        world,
        policy,
        policy.wrong_states,
        name="max Q" if has_max_q else "estimated value",
        q=q,
        truth=(solve(world, variant.gamma) if improves_policy(variant.produces) else policy).values,
        first_estimate=variant.settings.get("initial_q", variant.settings.get("initial_v", 0)),
        references={"exact value": policy.values, **fits} if predicts else {},
    )


@router.get("/policy", **schemas(JobPolicy))
async def get_policy(
    context: Context, job: Job, variant: Index = 0, run: Index = 0, at: At = None
) -> Response:
    """A run's greedy policy, with its exact values and evaluation."""
    return await context.respond(_policy, job, variant, run, at, "json", PictureFields())


@router.get("/policy.{format}", **schemas(POLICY_FORMATS))
async def export_policy(
    context: Context,
    job: Job,
    format: PolicyFormat,
    query: PictureQuery,
    variant: Index = 0,
    run: Index = 0,
    at: At = None,
) -> Response:
    return await context.respond(_policy, job, variant, run, at, format, query, format=format)


def read_q(job: Results, number: int, run: int, at: int | None) -> JobQ:
    at = job.moment(number, run, at)
    q = run_q(job.variant(number), job.reader(number), run, at)
    return JobQ(**vars(job.origin(number, run)), at=at, q=q)


@router.get("/q", **schemas(JobQ))
async def get_q(
    context: Context, job: Job, variant: Index = 0, run: Index = 0, at: At = None
) -> Response:
    """A run's Q-table: a row for each state, and a column for each action."""
    return await context.respond(read_q, job, variant, run, at)


def _snapshots(job: Results, number: int) -> JobSnapshots:
    taken = snapshots(job.worlds(number), job.variant(number), job.reader(number))
    return JobSnapshots(**vars(taken), **vars(job.origin(number, 0)))


@router.get("/snapshots", **schemas(JobSnapshots))
async def get_snapshots(context: Context, job: Job, variant: Index = 0) -> Response:
    """The points in a variant's first run that `/q` and `/policy` can show."""
    return await context.respond(_snapshots, job, variant)


def _episodes(job: Results, number: int, run: int, offset: int, limit: int) -> JobEpisodes:
    length = job.variant(number, run).length
    first = run * length
    total = sum(stop - start for start, stop in job.episode_spans(number, first, first + length))
    chunks = job.reader(number)("episodes", first + offset, first + min(offset + limit, total))
    page = episodes_page(chunks, offset, total, job.stored.layout.has_goals)
    page = replace(page, notes=job.regret_notes(number, run, page.regrets))
    return JobEpisodes(**vars(page), **vars(job.origin(number, run)))


@router.get("/episodes", **schemas(JobEpisodes))
async def get_episodes(
    context: Context,
    job: Job,
    variant: Index = 0,
    run: Index = 0,
    offset: Offset = 0,
    limit: Limit = LIMIT,
) -> Response:
    """One run's episodes so far."""
    return await context.respond(_episodes, job, variant, run, offset, limit)


def _curve(
    job: Results, number: int, run: int | None, points: int | None, window: int | None
) -> JobCurve:
    curve = job.curve(number, run, points, window)
    if curve.regrets:
        curve = replace(curve, notes=job.regret_notes(number, run or 0, curve.regrets.mean))
    view: JobCurve = with_bands(JobCurve, curve.bands)(
        **vars(curve), **vars(job.origin(number, run))
    )
    return view


@router.get("/curve", **schemas(JobCurve))
async def get_curve(
    context: Context,
    job: Job,
    variant: Index = 0,
    run: AnyIndex = None,
    points: Points = None,
    window: Window = None,
) -> Response:
    """The mean over runs of the trailing `window` episodes, with its 95% interval."""
    return await context.respond(_curve, job, variant, run, points, window)


def _comparison(job: Results, a: int, b: int) -> JobComparison:
    variants = job.variant(a, field="a"), job.variant(b, field="b")
    planned = any(each.planner and not each.family for each in variants)
    (runs_a, results_a), (runs_b, results_b) = job.runs(a), job.runs(b)
    if not planned:  # A planner has one result, which is paired with every run.
        results_a, results_b = (
            results_a[np.isin(runs_a, runs_b)],
            results_b[np.isin(runs_b, runs_a)],
        )
    if not len(results_a) or not len(results_b):
        raise Refusal("not_ready", "no run has finished in both variants; wait for the job")
    differences = compare(results_a, results_b, job.stored.layout.has_goals)
    first, second = job.origin(a, None), job.origin(b, None)
    return JobComparison(**vars(differences), a=first, b=second, complete=job.complete)


@router.get("/compare", **schemas(JobComparison))
async def compare_variants(context: Context, job: Job, a: Index = 0, b: Index = 1) -> Response:
    """Variant `a` minus variant `b`, paired by seed, with 95% intervals."""
    return await context.respond(_comparison, job, a, b)
