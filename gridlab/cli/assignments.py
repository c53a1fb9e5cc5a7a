"""The commands for assignments: `gridlab assignment ...`."""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from gridlab.cli import wording
from gridlab.cli.layouts import Form
from gridlab.cli.options import LayoutId, Save
from gridlab.cli.terminal import Terminal, inert, table, with_terminal
from gridlab.errors import Error, Refused

if TYPE_CHECKING:
    from gridlab.assignments import Assignment

commands = typer.Typer(help="Set, do and mark assignments.", no_args_is_help=True)

Id = Annotated[str, typer.Argument(help="An assignment's id, from `gridlab assignment list`.")]
Due = Annotated[str | None, typer.Option(help="The deadline, as in 2027-03-01T23:59+01:00.")]
Budget = Annotated[int | None, typer.Option(help="The steps that each student may take.")]
Attempts = Annotated[int | None, typer.Option(help="How often each student may submit.")]
Student = Annotated[str | None, typer.Option(help="One student's id, or their student id.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask, even if it may be a slip.")]
Kind = Annotated[
    Literal["policy", "values", "regret"] | None,
    typer.Option(help="Students hand in a policy (the default) or values, or only act."),
]
Target = Annotated[
    str | None,
    typer.Option(
        help="For values: random (the default), optimal, or a JSON file with `actions` or "
        "`probabilities`."
    ),
]
Rounds = Annotated[int | None, typer.Option(help="For regret on a family: its number of worlds.")]
FullMarks = Annotated[float | None, typer.Option(help="The score that earns all the points.")]
Points = Annotated[float | None, typer.Option(help="The highest mark.")]
Draft = Annotated[bool | None, typer.Option("--draft/--publish", help="Students see no draft.")]
Coordinates = Annotated[
    bool | None,
    typer.Option(
        "--show-coordinates/--hide-coordinates", help="Let students read each state's coordinates."
    ),
]

_TASKS = {
    "policy": "hand in a policy",
    "values": "hand in the target policy's values",
    "regret": "act with little regret; the budget is the one attempt",
}


def _number(value: float | None) -> str:
    return "none" if value is None else f"{value:.2f}"


def _due(assignment: "Assignment") -> str:
    return f"{assignment.due.astimezone():%Y-%m-%d %H:%M %Z}" if assignment.due else "no deadline"


def _due_and_stage(assignment: "Assignment") -> str:
    if assignment.released:
        return "closed and released"
    remarks = {"draft": " (a draft: students cannot see it)", "past_due": " (it has passed)"}
    return _due(assignment) + remarks.get(assignment.stage, "")


def _target(text: str | None) -> Any:
    if text in (None, "random", "optimal"):
        return text
    try:
        return json.loads(Path(text or "").read_bytes())
    except ValueError as error:
        raise Error(f"{text} is not JSON: {error}") from None


def _total_or_more(text: str | None) -> int | str | None:
    """The server reads "+5000", and explains any other text that is not a number."""
    return int(text) if text and text.isdecimal() else text


def _show(terminal: Terminal, assignment: "Assignment") -> None:
    if terminal.printed_json(assignment.json):
        return
    size = f"{assignment.observation_space.n:,} states, {assignment.action_space.n} actions"
    rows = [
        ("World", f"{assignment.layout or 'hidden'}: {size}, γ = {assignment.gamma:g}"),
        ("Task", _TASKS[assignment.kind]),
        ("Due", _due_and_stage(assignment)),
        ("Steps left", f"{assignment.steps_left:,} of {assignment.step_budget:,}"),
        ("Attempts left", f"{assignment.attempts_left} of {assignment.attempts}"),
        ("Mark", f"{_number(assignment.mark)} (out of {assignment.points:g})"),
    ]
    if assignment.full_marks < 1:
        rows.append(("Full marks", f"from a score of {assignment.full_marks:g}"))
    if assignment.old_mark is not None:
        rows.append(("Earlier mark", f"{assignment.old_mark:.2f}, before it was marked again"))
    description = (assignment.description or "").splitlines()
    terminal.say(f"{assignment.name} ({assignment.id})", *description, *table(rows))
    if assignment.notes:
        terminal.say(*wording.paragraphs(assignment.notes))


def _after_asking(send: Callable[..., "Assignment"], yes: bool) -> "Assignment":
    """If a request may be a slip, say why first. At a terminal, ask whether to go on."""
    try:
        return send(ask_first=not yes)
    except Refused as refused:
        if refused.code != "needs_confirmation":
            raise
        typer.echo(inert(refused.detail), err=True)
    if sys.stdin.isatty():
        typer.confirm("Go on?", abort=True, err=True)
    return send(ask_first=False)


def list_all(terminal: Terminal) -> None:
    """List the assignments, newest first."""
    found = terminal.client.assignments()
    if not terminal.printed_json([each.json for each in found]):
        rows = [(each.id, _due_and_stage(each), _number(each.mark), each.name) for each in found]
        terminal.say(*table([("id", "due", "mark", "name"), *rows], heading=True))


def show(terminal: Terminal, assignment: Id) -> None:
    """Show your deadline, steps, attempts and mark."""
    _show(terminal, terminal.client.assignment(assignment))


def starter(terminal: Terminal, assignment: Id) -> None:
    """Print a Python script to start from."""
    script = terminal.client.assignment(assignment).starter_script()
    if not terminal.printed_json(script):
        terminal.say(*script.splitlines())


def submit(
    terminal: Terminal,
    assignment: Id,
    file: Annotated[
        Path, typer.Argument(help="A Q-table, policy or values in a JSON, CSV or .npy file.")
    ],
    form: Form = None,
) -> None:
    """Hand in an answer. This uses one attempt, unless you have handed it in before."""
    receipt = terminal.client.assignment(assignment).submit(file=file, form=form)
    if not terminal.printed_json(receipt.json):
        result = f"Score {receipt.score:.3f}. Your mark is {receipt.mark:.2f}."
        notes = wording.paragraphs(receipt.notes)
        terminal.say(f"{result} Attempts left: {receipt.attempts_left}.", *notes)


def mistakes(
    terminal: Terminal, assignment: Id, student: Student = None, save: Save = None
) -> None:
    """Show the best submission on the real world. Students can do this after release."""
    found = terminal.client.assignment(assignment)
    report = found.policy(student=student)
    if save:
        report.save(save)
    if not terminal.printed_json(report.json):
        names = terminal.client.layout(found.layout).action_names
        terminal.say(*wording.report_lines(report), *wording.mistake_lines(report, names))


def preview(
    terminal: Terminal,
    layout: LayoutId,
    step_budget: Budget = None,
    kind: Kind = None,
    target_policy: Target = None,
    rounds: Rounds = None,
) -> None:
    """For the teacher: show what the starter script typically scores within a budget."""
    fields = {"kind": kind, "target_policy": _target(target_policy), "rounds": rounds}
    typical = terminal.client.typical_scores(layout, step_budget, **fields)
    if not terminal.printed_json(typical.json):
        terminal.say(
            f"In {typical.step_budget:,} steps, the starter typically scores {typical.median:.2f}. "
            f"Its {len(typical.scores)} runs scored from {typical.scores[0]:.2f} "
            f"to {typical.scores[-1]:.2f}.",
            *wording.paragraphs(typical.notes),
        )


def add(
    terminal: Terminal,
    name: Annotated[str, typer.Argument(help="The name that students see.")],
    layout: LayoutId,
    kind: Kind = None,
    description: Annotated[str | None, typer.Option(help="Students read this.")] = None,
    due: Due = None,
    step_budget: Budget = None,
    attempts: Attempts = None,
    points: Points = None,
    full_marks: FullMarks = None,
    target_policy: Target = None,
    rounds: Rounds = None,
    show_coordinates: Coordinates = None,
    draft: Draft = None,
    yes: Yes = False,
) -> None:
    """For the teacher: set an assignment. On a family, each student has their own world."""
    fields: dict[str, Any] = {"kind": kind, "description": description, "due": due, "draft": draft}
    fields |= {"step_budget": step_budget, "attempts": attempts, "points": points}
    fields |= {"full_marks": full_marks, "target_policy": _target(target_policy), "rounds": rounds}
    fields |= {"show_coordinates": show_coordinates}
    send = partial(terminal.client.add_assignment, name, layout, **fields)
    _show(terminal, _after_asking(send, yes))


def change(
    terminal: Terminal,
    assignment: Id,
    student: Student = None,
    due: Due = None,
    step_budget: Annotated[str | None, typer.Option(help="The new total, or +5000 to add.")] = None,
    attempts: Annotated[str | None, typer.Option(help="The new total, or +1 to add.")] = None,
    points: Points = None,
    full_marks: FullMarks = None,
    show_coordinates: Coordinates = None,
    draft: Draft = None,
    yes: Yes = False,
) -> None:
    """For the teacher: change the terms, for all or for one student. `--due none` removes it."""
    terms: dict[str, Any] = {"due": due, "points": points, "full_marks": full_marks, "draft": draft}
    terms |= {"step_budget": _total_or_more(step_budget), "attempts": _total_or_more(attempts)}
    terms |= {"show_coordinates": show_coordinates}
    given = {name: None if to == "none" else to for name, to in terms.items() if to is not None}
    send = partial(terminal.client.assignment(assignment).change, student, **given)
    _show(terminal, _after_asking(send, yes))


def release(terminal: Terminal, assignment: Id, yes: Yes = False) -> None:
    """For the teacher: close an assignment, and show students the world and their mistakes."""
    send = partial(terminal.client.assignment(assignment).change, released=True)
    _show(terminal, _after_asking(send, yes))


def reopen(terminal: Terminal, assignment: Id, yes: Yes = False) -> None:
    """For the teacher: take work again after a release, and hide the world."""
    send = partial(terminal.client.assignment(assignment).change, released=False)
    _show(terminal, _after_asking(send, yes))


def remark(
    terminal: Terminal,
    assignment: Id,
    apply: Annotated[bool, typer.Option("--apply", help="Change the marks.")] = False,
) -> None:
    """For the teacher: show the marks from gridlab 0.2.0 that the present floor changes."""
    changes = terminal.client.assignment(assignment).remark(dry_run=not apply)
    if not terminal.printed_json(changes.json):
        rows = [
            (each.name, each.student_id or "", _number(each.old_mark), _number(each.new_mark))
            for each in changes.students
        ]
        heading = ("name", "student id", "old mark", "new mark")
        terminal.say(
            *(table([heading, *rows], heading=True) if rows else ["No mark differs."]),
            "The present floor applies." if apply else "Nothing has changed yet; add --apply.",
        )


def marks(
    terminal: Terminal,
    assignment: Id,
    save: Annotated[Path | None, typer.Option(help="Also write them to a CSV file.")] = None,
) -> None:
    """For the teacher: show the class's marks."""
    found = terminal.client.assignment(assignment)
    students = found.marks()
    if save:
        found.export("marks.csv", save)
    if not terminal.printed_json([each.json for each in students]):
        rows = [("id", "name", "student id", "mark", "attempts", "steps", "")]
        for each in students:
            who = (each.id, each.name, each.student_id or "")
            work = (_number(each.mark), str(each.attempts_used), f"{each.steps_used:,}")
            rows.append((*who, *work, "after a release" if each.after_release else ""))
        terminal.say(*table(rows, heading=True), *wording.paragraphs(found.notes))


def gradebook(
    terminal: Terminal,
    assignment: Id,
    file: Annotated[Path, typer.Argument(help="Your gradebook, as CSV.")],
    id_column: Annotated[str, typer.Option(help="The column that holds the student ids.")],
    mark_column: Annotated[str, typer.Option(help="The column to fill in.")],
    output: Annotated[
        Path | None, typer.Argument(help="Where to write the copy. Without it, only preview.")
    ] = None,
    scale: Annotated[
        bool, typer.Option("--scale", help="Scale the marks to the column's points.")
    ] = False,
    accept_names: Annotated[
        bool, typer.Option("--accept-names", help="Trust a typed id whose row has another name.")
    ] = False,
) -> None:
    """For the teacher: fill in a gradebook, and report whoever found no match."""
    found = terminal.client.assignment(assignment)
    report = found.fill_gradebook(file, output, id_column, mark_column, scale, accept_names)
    if not terminal.printed_json(report.json):
        rows = [["row", "name", "student", "old", "new", ""]]
        for each in report.rows:
            names, remark = [each.name or "", each.student.name], "another name" * each.names_differ
            rows.append([str(each.row), *names, each.old_mark, each.new_mark or "kept", remark])
        lines = table(rows, heading=True) if report.rows else []
        done = f"Wrote {output}. Marks filled in" if output else "Marks to fill in"
        lines.append(f"{done}: {report.filled}.")
        for each in report.unmatched_students:
            lines.append(f"No row for {each.name} ({each.student_id or 'no student id'}).")
        for row in report.unmatched_rows:
            lines.append(f"No student for row {row.row}: {row.label} ({row.id or 'no id'}).")
        lines += [f"No submission from {each.name}." for each in report.not_submitted]
        terminal.say(*lines, *report.notes)


commands.command("list")(with_terminal(list_all))
_FOR_THE_TEACHER = (preview, add, change, release, reopen, marks, remark, gradebook)
for remote in (show, starter, submit, mistakes, *_FOR_THE_TEACHER):
    commands.command()(with_terminal(remote))
