"""Routes for exact answers: the MDP, its solution, and any policy's grade."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Response

from app.access.classroom import Best, record_best
from app.compute.workers import working_bytes
from app.exports.policies import POLICY_FORMATS, Heat, Panels, PolicyFormat, write_policy
from app.http.context import Context, RequestContext
from app.http.openapi import schemas
from app.http.responses import csv_columns, encoded, finished
from app.layouts.posted_policies import (
    Gamma,
    MaxSteps,
    PolicyQuery,
    graded,
    own_result,
)
from app.layouts.posted_values import (
    AsAnswer,
    EstimatesSpec,
    estimates_drawing,
    posted_estimates,
    with_prediction,
)
from app.layouts.routes import LayoutId, WorldQuery, posted_layout
from app.layouts.store import StoredLayout, check_size, find_world
from app.settings import Settings
from rlcore.arrays import Bools
from rlcore.exact.evaluation.policies import optimal_view, solution_view
from rlcore.exact.evaluation.regrets import optimal_q_view
from rlcore.exact.mdp import dense_mdp, sparse_mdp
from rlcore.exact.solver.optimum import DEFAULT_TOLERANCE as TOLERANCE
from rlcore.exact.views import DenseMdp, Mdp, OptimalQ, PolicyView, Report, SolutionView
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.families.numbered import numbered_world
from rlcore.worlds.layout import Layout

router = APIRouter(tags=["exact answers"])

Format = PolicyFormat | Literal["json"]
Tolerance = Annotated[float, Query(gt=0, le=1e6, description="Bounds the error in `values`.")]


def _mdp(layout: Layout, format: Literal["json", "csv"]) -> Mdp | bytes:
    mdp = sparse_mdp(compile_layout(layout))
    return mdp if format == "json" else csv_columns(vars(mdp.transitions))


async def _mdp_response(
    context: RequestContext, id: str, world: int, format: Literal["json", "csv"]
) -> Response:
    stored = await find_world(context, id, world)
    context.settings.check(
        "max_mdp_entries", stored.n_outcomes, "the table has {} outcomes to list"
    )
    return await context.respond(_mdp, stored.layout, format, format=format)


@router.get("/layouts/{id}/mdp", **schemas(Mdp))
async def get_mdp(context: Context, id: LayoutId, world: WorldQuery = 0) -> Response:
    """The states, the actions, and every transition with its probability and reward."""
    return await _mdp_response(context, id, world, "json")


@router.get("/layouts/{id}/mdp.csv", **schemas(("csv",)))
async def export_mdp(context: Context, id: LayoutId, world: WorldQuery = 0) -> Response:
    return await _mdp_response(context, id, world, "csv")


def _dense_mdp(layout: Layout, max_entries: int) -> DenseMdp:
    return dense_mdp(compile_layout(layout), max_entries)


@router.get("/layouts/{id}/mdp/dense", **schemas(DenseMdp))
async def get_dense_mdp(context: Context, id: LayoutId, world: WorldQuery = 0) -> Response:
    """`P` and `R` as arrays, such that `R + gamma * P @ V` is right."""
    stored = await find_world(context, id, world)
    most = context.settings.max_mdp_entries
    return await context.respond(_dense_mdp, stored.layout, most)


def _solved(view: Callable[..., Any], layout: Layout, gamma: float | None, tolerance: float) -> Any:
    """One of the views of a layout's solution."""
    return view(compile_layout(layout), layout.gamma if gamma is None else gamma, tolerance)


@router.get("/layouts/{id}/solution", **schemas(SolutionView))
async def get_solution(
    context: Context,
    id: LayoutId,
    gamma: Gamma = None,
    tolerance: Tolerance = TOLERANCE,
    world: WorldQuery = 0,
) -> Response:
    """The optimal policy and its values."""
    stored = await find_world(context, id, world)
    return await context.respond(_solved, solution_view, stored.layout, gamma, tolerance)


def _exported(
    stored: StoredLayout, view: PolicyView, ties: Bools, format: PolicyFormat, panels: Panels
) -> bytes:
    title = f"{stored.title}: the optimal policy, γ = {view.gamma:g}"
    return write_policy(
        compile_layout(stored.layout), view, format, title, ties=ties, panels=panels
    )


@router.get("/layouts/{id}/solution.{format}", **schemas(POLICY_FORMATS))
async def export_solution(
    context: Context,
    id: LayoutId,
    format: PolicyFormat,
    gamma: Gamma = None,
    tolerance: Tolerance = TOLERANCE,
    world: WorldQuery = 0,
    panel: Panels = None,
) -> Response:
    stored = await find_world(context, id, world)
    # A picture is drawn in another process, which does not share this one's cached solutions.
    view, ties = await context.compute(_solved, optimal_view, stored.layout, gamma, tolerance)
    return await context.respond(_exported, stored, view, ties, format, panel, format=format)


@router.get("/layouts/{id}/solution/q", **schemas(OptimalQ))
async def get_optimal_q(
    context: Context,
    id: LayoutId,
    gamma: Gamma = None,
    tolerance: Tolerance = TOLERANCE,
    world: WorldQuery = 0,
) -> Response:
    """Q*: the value of each action in each state, if the optimal policy follows it."""
    stored = await find_world(context, id, world)
    return await context.respond(_solved, optimal_q_view, stored.layout, gamma, tolerance)


async def previewed_layout(context: RequestContext) -> Layout:
    """The posted layout, if it is small enough to preview."""
    async with context.upload() as body:
        layout, _ = await posted_layout(context, body)
    what = "store this layout and ask for its solution: it has {} cells to preview"
    context.settings.check("max_preview_cells", layout.n_states, what)
    n_outcomes = await context.compute(check_size, layout, context.settings)
    context.memory = working_bytes(n_outcomes, layout.n_states)
    return layout


async def _previewed(context: RequestContext, world: int) -> Layout:
    return await context.compute(numbered_world, await previewed_layout(context), world)


@router.post("/layouts/preview", **schemas(SolutionView, Layout))
async def preview_solution(
    context: Context, gamma: Gamma = None, tolerance: Tolerance = TOLERANCE, world: WorldQuery = 0
) -> Response:
    """The solution of a small layout, storing nothing."""
    layout = await _previewed(context, world)
    return await context.respond(_solved, solution_view, layout, gamma, tolerance)


@router.post("/layouts/preview/mdp", **schemas(Mdp, Layout))
async def preview_mdp(context: Context, world: WorldQuery = 0) -> Response:
    """The transitions of a small layout, storing nothing."""
    layout = await _previewed(context, world)
    return await context.respond(_mdp, layout, "json")


async def _options(
    stated: AsAnswer = None, gamma: Gamma = None, max_steps: MaxSteps = None
) -> tuple[PolicyQuery, bool]:
    """The query's options, and whether the body is a file of values."""
    return PolicyQuery(None if stated == "values" else stated, gamma, max_steps), stated == "values"


Options = Annotated[tuple[PolicyQuery, bool], Depends(_options)]


def _report(
    stored: StoredLayout,
    body: bytes,
    query: tuple[PolicyQuery, bool],
    settings: Settings,
    format: Format,
    heat: Heat,
    panels: Panels,
) -> tuple[bytes | str, Best | None]:
    """The response's body. For the caller's own policy, also its result for the class view."""
    world = compile_layout(stored.layout)
    posted, estimates = posted_estimates(body, *query, world, settings)
    spec, report = posted.spec, graded(world, posted, episodes=format == "json")
    whose = f"the {spec.policy}" if spec.policy else "your"
    title = f"{stored.title}: {whose} policy, γ = {report.gamma:g}"
    if estimates is not None:  # The policy is then not the caller's work.
        report = with_prediction(world, report, estimates)
        drawing = estimates_drawing(world, report)
        content = write_policy(world, report, format, title, heat, drawing=drawing, panels=panels)
        return finished(content, format), None
    wrong = [each.state for each in report.mistakes]
    content = write_policy(world, report, format, title, heat, wrong, panels=panels)
    return finished(content, format), own_result(world, posted, report)


async def _evaluate(
    context: RequestContext,
    id: str,
    world: int,
    query: tuple[PolicyQuery, bool],
    format: Format,
    heat: Heat,
    panels: Panels = None,
) -> Response:
    stored = await find_world(context, id, world)
    async with context.upload() as body:
        arguments = (stored, body, query, context.settings, format, heat, panels)
        content, best = await context.compute(_report, *arguments, format=format)
    # The class view compares results on one world of each layout.
    if best is not None and world == 0 and not context.person.teacher:
        await context.database.write(record_best, context.person.id, id, best)
    return encoded(content, format)


@router.post("/layouts/{id}/evaluate", **schemas(Report, EstimatesSpec))
async def evaluate_policy(
    context: Context, id: LayoutId, query: Options, world: WorldQuery = 0
) -> Response:
    """Grade a policy or a Q-table exactly, and list its mistakes. Or grade `values`.

    The body may also be a file as it was saved: JSON, CSV, other text or `.npy`.
    """
    return await _evaluate(context, id, world, query, "json", "values")


@router.post("/layouts/{id}/evaluate.{format}", **schemas(POLICY_FORMATS, EstimatesSpec))
async def export_evaluated_policy(
    context: Context,
    id: LayoutId,
    format: PolicyFormat,
    query: Options,
    heat: Heat = "values",
    world: WorldQuery = 0,
    panel: Panels = None,
) -> Response:
    return await _evaluate(context, id, world, query, format, heat, panel)
