"""Routes that set, show, change and delete assignments."""

from dataclasses import replace
from functools import partial

from fastapi import APIRouter, Response

from app.access.addresses import join_address
from app.access.people import People
from app.access.roles import StaffContext, TeacherContext
from app.assignments import changes
from app.assignments.exercise import Exercise, check_coordinates
from app.assignments.exposure import ONE_WORLD, exposure_notes
from app.assignments.kinds.values import own_target
from app.assignments.marks.remarking import OLD_FLOOR
from app.assignments.marks.typical import TypicalScores, typical_scores
from app.assignments.numbering import numbering_of
from app.assignments.registry import Assignments
from app.assignments.specs import AssignmentChange, AssignmentSpec, PreviewSpec
from app.assignments.starters import starter_script
from app.assignments.state import Assignment
from app.assignments.views import (
    AssignmentList,
    AssignmentView,
    TargetPolicy,
    progress_of,
    worlds_of,
)
from app.http.context import Context, RequestContext
from app.http.listing import Cursor, PageSize
from app.http.openapi import schemas
from app.http.responses import encoded, json_response, no_content
from app.layouts.store import (
    Layouts,
    StoredLayout,
    check_size,
    find_layout,
    reserve_memory,
    to_columns,
)
from app.layouts.views import Coordinates, ObservationSpace, numbered_actions
from app.storage.schema import moment
from rlcore.refusal import Refusal, quoted
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.coordinates import coordinates_of
from rlcore.worlds.layout import Layout

router = APIRouter(prefix="/assignments", tags=["assignments"])

_FEWEST_BANDITS = 10  # With fewer rounds, one lucky arm decides much of a mark.
_FEW_BANDITS = "With so few rounds, a student who always pulls one arm can earn marks by luck."


def _luck_notes(exercise: Exercise) -> list[str]:
    """How marks could be had without learning, even though the world stays hidden."""
    if exercise.layout.family is None:
        return [ONE_WORLD]
    is_bandit = exercise.kind == "regret" and exercise.layout.base_states == 1
    return [_FEW_BANDITS] if is_bandit and exercise.rounds < _FEWEST_BANDITS else []


async def _warnings(context: RequestContext, assignment: Assignment) -> list[str]:
    """What the teacher should know: mostly, how students could come to know a hidden world."""
    if assignment.released:
        notes = [
            f"Students see the world once you release {quoted(other.name)}, which also uses it."
            for other in context.service(Assignments).hiding(assignment.layout)
        ]
    else:
        stored = await context.service(Layouts).read(assignment.layout)
        notes = await exposure_notes(context, stored, assignment)
        notes += _luck_notes(assignment.exercise(stored.layout))
    return [OLD_FLOOR, *notes] if assignment.old_floor else notes


async def _view(context: RequestContext, assignment: Assignment, person_id: str) -> AssignmentView:
    staff, enrolment = context.person.staff, assignment.enrolment(person_id)
    hidden = not staff and context.service(Assignments).hiding(assignment.layout)
    return AssignmentView(
        **vars(progress_of(enrolment)),
        id=assignment.id,
        name=assignment.name,
        description=assignment.description,
        created_at=moment(assignment.created_at),
        layout=None if hidden else assignment.layout,
        worlds=None if hidden else worlds_of(enrolment),
        own_worlds=assignment.is_family,
        kind=assignment.kind,
        target_policy="random" if assignment.target_policy == "random" else None,
        rounds=assignment.rounds,
        episode_length=assignment.episode_length,
        show_coordinates=assignment.show_coordinates,
        draft=assignment.draft,
        released=assignment.released,
        old_floor=assignment.old_floor,
        points=assignment.points,
        full_marks=assignment.full_marks,
        observation_space=ObservationSpace(assignment.n_states),
        action_space=numbered_actions(assignment.n_actions),
        gamma=assignment.gamma,
        max_steps=assignment.max_steps,
        horizon=assignment.horizon or None,
        notes=await _warnings(context, assignment) if staff else [],
    )


def _with_target(
    view: AssignmentView, exercise: Exercise, world: int, key: bytes, sizes: tuple[int, int, int]
) -> AssignmentView:
    numbering = numbering_of(key, *sizes)
    rows = own_target(compile_layout(exercise.layout, world), exercise.target_policy, numbering)
    return replace(view, target_policy=TargetPolicy(rows))


async def _respond(
    context: RequestContext, assignment: Assignment, view: AssignmentView, status: int = 200
) -> Response:
    """One assignment, with its target policy in the numbering of the person who asks."""
    if assignment.target_policy in (None, "random"):
        return json_response(view, status)
    enrolment = await context.service(Assignments).enrol(assignment.id, context.person)
    exercise = assignment.exercise(await _layout(context, assignment))
    own = enrolment.worlds[0].number, enrolment.key, assignment.numbered
    response = await context.respond(_with_target, view, exercise, *own)
    response.status_code = status
    return response


async def _layout(context: RequestContext, assignment: Assignment) -> Layout:
    stored = await context.service(Layouts).read(assignment.layout)
    reserve_memory(context, stored)
    return stored.layout


async def _chosen_layout(context: RequestContext, spec: PreviewSpec) -> StoredLayout:
    """The layout that the spec names or, for a `family`, one that is not stored yet."""
    if spec.layout is not None:
        return await find_layout(context, spec.layout)
    layout = Layout(family=spec.family)
    n_outcomes = check_size(layout, context.settings)
    reserve_memory(
        context, new := StoredLayout("", context.person.id, False, 0, n_outcomes, layout)
    )
    return new


@router.post("", **schemas(AssignmentView, AssignmentSpec, 201))
async def create_assignment(context: TeacherContext) -> Response:
    """Set an assignment. Its layout stops being shared until the assignment is released."""
    spec = await context.spec(AssignmentSpec)
    stored = await _chosen_layout(context, spec)
    exercise = spec.exercise(stored.layout)
    columns = spec.columns(
        exercise, *await context.compute(exercise.checked, spec.show_coordinates)
    )
    concerns = changes.date_concerns(columns["due"])
    if spec.ask_first:
        changes.confirm_first(concerns + await exposure_notes(context, stored))
    if spec.layout is None:
        new = to_columns(stored.layout.changed(name=spec.name), stored.n_outcomes)
        stored = await context.service(Layouts).add(context.person, new)
    assignment = await context.service(Assignments).add(columns, stored)
    view = await _view(context, assignment, context.person.id)
    return await _respond(context, assignment, replace(view, notes=concerns + view.notes), 201)


@router.post("/preview", **schemas(TypicalScores, PreviewSpec))
async def preview_assignment(context: TeacherContext) -> Response:
    """What the starter script typically scores on a layout within a budget. Nothing is stored."""
    spec = await context.spec(PreviewSpec)
    stored = await _chosen_layout(context, spec)
    exercise = spec.exercise(stored.layout)
    notes = await exposure_notes(context, stored) + _luck_notes(exercise)
    return await context.respond(typical_scores, exercise, spec.step_budget, spec.full_score, notes)


@router.get("", **schemas(AssignmentList))
async def list_assignments(
    context: Context, cursor: Cursor = None, limit: PageSize = 100
) -> Response:
    """Newest first."""
    newest_first = reversed(context.service(Assignments).by_id.values())
    every = [each for each in newest_first if each.is_shown_to(context.person)]
    found = [each for each in every if cursor is None or each.number < int(cursor)]
    items = [await _view(context, each, context.person.id) for each in found[:limit]]
    next_cursor = str(found[limit - 1].number) if len(found) > limit else None
    return json_response(AssignmentList(items=items, next_cursor=next_cursor))


@router.get("/{id}", **schemas(AssignmentView))
async def get_assignment(context: Context, id: str) -> Response:
    """The assignment, with your own deadline, steps, attempts and mark."""
    assignment = context.service(Assignments).find(id, context.person)
    return await _respond(context, assignment, await _view(context, assignment, context.person.id))


@router.patch("/{id}", **schemas(AssignmentView, AssignmentChange))
async def change_assignment(context: StaffContext, id: str) -> Response:
    """Change the terms or release the assignment. With `student`, the response has their terms."""
    change, assignments = await context.spec(AssignmentChange), context.service(Assignments)
    assignment, people = assignments.get(id), context.service(People)
    if not context.person.teacher:
        changes.check_only_extends(assignment, change, people)
    if change.show_coordinates:
        await context.compute(check_coordinates, await _layout(context, assignment))
    if change.student is None:
        person, store = context.person, partial(assignments.change_for_class, id)
        columns = changes.new_columns(assignment, change, people.students())
        concerns = changes.concerns_for_class(assignment, people.students(), columns)
    else:
        person = people.student(change.student)
        store = partial(assignments.change_for_one, id, person.id)
        columns = changes.new_columns(assignment, change, [person])
        concerns = changes.concerns_for_one(assignment.enrolment(person.id), person.name, columns)
    if change.ask_first:
        changes.confirm_first(concerns)
    await store(columns)
    view = await _view(context, assignment, person.id)
    notes = list(dict.fromkeys(concerns + view.notes))
    return await _respond(context, assignment, replace(view, notes=notes))


@router.delete("/{id}", **schemas(None, status=204))
async def delete_assignment(context: TeacherContext, id: str) -> Response:
    """Delete an assignment, with its submissions, its marks and its sessions."""
    await context.service(Assignments).delete(id)
    context.interrupt(id)
    return no_content()


@router.get("/{id}/starter.py", **schemas(("txt",)))
async def get_starter_script(context: Context, id: str) -> Response:
    """A script to start from, for this kind of assignment. It needs only Python itself."""
    assignment = context.service(Assignments).find(id, context.person)
    return encoded(starter_script(assignment.kind, join_address(context), assignment.id), "txt")


def _own_coordinates(layout: Layout, key: bytes, sizes: tuple[int, int, int]) -> Coordinates:
    to_own = numbering_of(key, *sizes).to_own
    return Coordinates({name: to_own(each) for name, each in coordinates_of(layout).items()})


@router.get("/{id}/coordinates", **schemas(Coordinates))
async def get_own_coordinates(context: Context, id: str) -> Response:
    """Each state's coordinates, in your own numbering, if the assignment shows them."""
    assignment = context.service(Assignments).find(id, context.person)
    if not assignment.show_coordinates:
        detail = "this assignment does not show coordinates; the teacher can set `show_coordinates`"
        raise Refusal("forbidden", detail)
    own = assignment.enrolment(context.person.id).key, assignment.numbered
    return await context.respond(_own_coordinates, await _layout(context, assignment), *own)
