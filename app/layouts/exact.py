"""Routes for exact answers: the MDP, its solution, and any policy's grade."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from app.access.classroom import OWN_POLICY, Best, record_best
from app.exports.policies import POLICY_FORMATS, Heat, PolicyFormat, write_policy
from app.http import bodies
from app.http.context import LARGE_BODY, Call, Context
from app.http.openapi import shapes
from app.http.responses import PICTURES, csv_columns, encoded
from app.layouts.routes import LayoutId, posted_layout
from app.layouts.store import SMALL_OUTCOMES, StoredLayout, check_size
from app.settings import Settings
from rlcore.exact.evaluation.policies import solution_view
from rlcore.exact.evaluation.report import EvaluationSpec, evaluate
from rlcore.exact.mdp import dense_mdp, sparse_mdp
from rlcore.exact.views import DenseMdp, Mdp, Report, SolutionView
from rlcore.view import to_json
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout

router = APIRouter(tags=["exact answers"])

Format = PolicyFormat | Literal["json"]
Gamma = Annotated[float | None, Query(ge=0, le=1, description="By default, the layout's.")]
Tolerance = Annotated[float, Query(gt=0, le=1e6, description="Bounds the error in `values`.")]
TOLERANCE = 1e-8


def _mdp(layout: Layout, format: Literal["json", "csv"]) -> bytes:
    mdp = sparse_mdp(compile_layout(layout))
    return to_json(mdp) if format == "json" else csv_columns(vars(mdp.transitions))


async def _mdp_answer(call: Context, id: str, format: Literal["json", "csv"]) -> Response:
    stored = await call.layout(id)
    call.settings.check("max_mdp_entries", stored.n_outcomes, "the table has {} outcomes to list")
    return encoded(await call.compute(_mdp, stored.layout, format, large=stored.large), format)


@router.get("/layouts/{id}/mdp", **shapes(Mdp))
async def get_mdp(call: Call, id: LayoutId) -> Response:
    """The states, the actions, and every transition with its probability and reward."""
    return await _mdp_answer(call, id, "json")


@router.get("/layouts/{id}/mdp.csv", **shapes(("csv",)))
async def export_mdp(call: Call, id: LayoutId) -> Response:
    return await _mdp_answer(call, id, "csv")


def _dense_mdp(layout: Layout, max_entries: int) -> bytes:
    return to_json(dense_mdp(compile_layout(layout), max_entries))


@router.get("/layouts/{id}/mdp/dense", **shapes(DenseMdp))
async def get_dense_mdp(call: Call, id: LayoutId) -> Response:
    """`P` and `R` as arrays, such that `R + gamma * P @ V` is right."""
    stored = await call.layout(id)
    large = stored.large or stored.layout.n_states > 100
    most = call.settings.max_mdp_entries
    return encoded(await call.compute(_dense_mdp, stored.layout, most, large=large))


def _solution(
    layout: Layout, gamma: float | None, tolerance: float, format: Format, name: str
) -> bytes:
    world = compile_layout(layout)
    gamma = layout.gamma if gamma is None else gamma
    title = f"{name}: the optimal policy, γ = {gamma:g}"
    return write_policy(world, solution_view(world, gamma, tolerance), format, title)


async def _solve(
    call: Context, id: str, gamma: float | None, tolerance: float, format: Format
) -> Response:
    stored = await call.layout(id)
    arguments = (stored.layout, gamma, tolerance, format, stored.title)
    large = stored.large or format in PICTURES
    return encoded(await call.compute(_solution, *arguments, large=large), format)


@router.get("/layouts/{id}/solution", **shapes(SolutionView))
async def get_solution(
    call: Call, id: LayoutId, gamma: Gamma = None, tolerance: Tolerance = TOLERANCE
) -> Response:
    """The optimal policy and its values."""
    return await _solve(call, id, gamma, tolerance, "json")


@router.get("/layouts/{id}/solution.{format}", **shapes(POLICY_FORMATS))
async def export_solution(
    call: Call,
    id: LayoutId,
    format: PolicyFormat,
    gamma: Gamma = None,
    tolerance: Tolerance = TOLERANCE,
) -> Response:
    return await _solve(call, id, gamma, tolerance, format)


async def _previewed(call: Context) -> tuple[Layout, bool]:
    """The posted layout, and whether work on it is large."""
    async with call.upload() as body:
        layout = await posted_layout(call, body)
    what = "store this layout and ask for its solution: it has {} cells to preview"
    call.settings.check("max_preview_cells", layout.n_states, what)
    return layout, await call.compute(check_size, layout, call.settings) > SMALL_OUTCOMES


@router.post("/layouts/preview", **shapes(SolutionView, Layout))
async def preview_solution(
    call: Call, gamma: Gamma = None, tolerance: Tolerance = TOLERANCE
) -> Response:
    """The solution of a small layout, storing nothing."""
    layout, large = await _previewed(call)
    return encoded(await call.compute(_solution, layout, gamma, tolerance, "json", "", large=large))


@router.post("/layouts/preview/mdp", **shapes(Mdp, Layout))
async def preview_mdp(call: Call) -> Response:
    """The transitions of a small layout, storing nothing."""
    layout, large = await _previewed(call)
    return encoded(await call.compute(_mdp, layout, "json", large=large))


def _report(
    stored: StoredLayout, body: bytes, settings: Settings, format: Format, heat: Heat
) -> tuple[bytes, Best | None]:
    """The answer and, for a policy of the caller's own, its result for the class view."""
    spec = bodies.parse(EvaluationSpec, body, settings)
    world = compile_layout(stored.layout)
    report = evaluate(world, spec)
    graded = report.evaluation
    whose = f"the {spec.policy}" if spec.policy else "your"
    title = f"{stored.title}: {whose} policy, γ = {report.gamma:g}"
    content = write_policy(
        world, report, format, title, heat, [each.state for each in report.mistakes]
    )
    if spec.policy is not None or graded.value is None or graded.gap is None:
        return content, None
    return content, Best(OWN_POLICY, report.gamma, graded.value, graded.gap, bool(graded.optimal))


async def _evaluate(call: Context, id: str, format: Format, heat: Heat) -> Response:
    stored = await call.layout(id)
    async with call.upload() as body:
        large = stored.large or len(body) > LARGE_BODY or format in PICTURES
        arguments = (stored, body, call.settings, format, heat)
        content, best = await call.compute(_report, *arguments, large=large)
    if best is not None and not call.person.teacher:
        await call.database.write(record_best, call.person.id, id, stored.layout.gamma, best)
    return encoded(content, format)


@router.post("/layouts/{id}/evaluate", **shapes(Report, EvaluationSpec))
async def evaluate_policy(call: Call, id: LayoutId) -> Response:
    """Grade a policy or a Q-table exactly, and list its mistakes."""
    return await _evaluate(call, id, "json", "values")


@router.post("/layouts/{id}/evaluate.{format}", **shapes(POLICY_FORMATS, EvaluationSpec))
async def export_evaluated_policy(
    call: Call, id: LayoutId, format: PolicyFormat, heat: Heat = "values"
) -> Response:
    return await _evaluate(call, id, format, heat)
