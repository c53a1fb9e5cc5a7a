"""The commands for assignments: `gridlab assignment ...`."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gridlab.cli import wording
from gridlab.cli.layouts import Form
from gridlab.cli.options import LayoutId, Save
from gridlab.cli.terminal import Terminal, inert, table, with_terminal
from gridlab.errors import Refused

if TYPE_CHECKING:
    from gridlab.assignments import Assignment

commands = typer.Typer(help="Set, do and mark assignments.", no_args_is_help=True)

Id = Annotated[str, typer.Argument(help="An assignment's id, from `gridlab assignment list`.")]
Due = Annotated[str | None, typer.Option(help="The deadline, as in 2027-03-01T23:59+01:00.")]
Budget = Annotated[int | None, typer.Option(help="The steps that each student may take.")]
Attempts = Annotated[int | None, typer.Option(help="How often each student may submit.")]
Student = Annotated[str | None, typer.Option(help="One student's id, or their student id.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask if students could know the world.")]


def _number(value: float | None) -> str:
    return "none" if value is None else f"{value:.2f}"


def _due(assignment: "Assignment") -> str:
    return f"{assignment.due.astimezone():%Y-%m-%d %H:%M %Z}" if assignment.due else "no deadline"


def _show(terminal: Terminal, assignment: "Assignment") -> None:
    if terminal.printed_json(assignment.json):
        return
    size = f"{assignment.observation_space.n:,} states, {assignment.action_space.n} actions"
    rows = [
        ("World", f"{assignment.layout or 'hidden'}: {size}, γ = {assignment.gamma:g}"),
        ("Due", "closed and released" if assignment.released else _due(assignment)),
        ("Steps left", f"{assignment.steps_left:,} of {assignment.step_budget:,}"),
        ("Attempts left", f"{assignment.attempts_left} of {assignment.attempts}"),
        ("Mark", f"{_number(assignment.mark)} (out of {assignment.points:g})"),
    ]
    if assignment.old_mark is not None:
        rows.append(("Earlier mark", f"{assignment.old_mark:.2f}, before it was marked again"))
    description = (assignment.description or "").splitlines()
    terminal.say(f"{assignment.name} ({assignment.id})", *description, *table(rows))
    if assignment.notes:
        terminal.say(*wording.paragraphs(assignment.notes))


def _after_asking(send: Callable[..., "Assignment"], yes: bool) -> "Assignment":
    """If students could know the world, say so first. At a terminal, ask whether to go on."""
    try:
        return send(allow_known=yes)
    except Refused as refused:
        if refused.code != "world_known":
            raise
        typer.echo(inert(refused.detail), err=True)
    if sys.stdin.isatty():
        typer.confirm("Go on?", abort=True, err=True)
    return send(allow_known=True)


def list_all(terminal: Terminal) -> None:
    """List the assignments, newest first."""
    found = terminal.client.assignments()
    if not terminal.printed_json([each.json for each in found]):
        rows = [(each.id, _due(each), _number(each.mark), each.name) for each in found]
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
    file: Annotated[Path, typer.Argument(help="A Q-table or policy in a JSON, CSV or .npy file.")],
    form: Form = None,
) -> None:
    """Hand in a policy. This uses one attempt, unless you have handed it in before."""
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


def preview(terminal: Terminal, layout: LayoutId, step_budget: Budget = None) -> None:
    """For the teacher: show what Q-learning typically scores within a budget."""
    typical = terminal.client.typical_scores(layout, step_budget)
    if not terminal.printed_json(typical.json):
        terminal.say(
            f"In {typical.step_budget:,} steps, Q-learning typically scores {typical.median:.2f}. "
            f"Its {len(typical.scores)} runs scored from {typical.scores[0]:.2f} "
            f"to {typical.scores[-1]:.2f}.",
            *wording.paragraphs(typical.notes),
        )


def add(
    terminal: Terminal,
    name: Annotated[str, typer.Argument(help="The name that students see.")],
    layout: LayoutId,
    description: Annotated[str | None, typer.Option(help="Students read this.")] = None,
    due: Due = None,
    step_budget: Budget = None,
    attempts: Attempts = None,
    points: Annotated[float | None, typer.Option(help="The mark of an optimal policy.")] = None,
    yes: Yes = False,
) -> None:
    """For the teacher: set an assignment."""
    fields: dict[str, Any] = {"description": description, "due": due, "points": points}
    fields |= {"step_budget": step_budget, "attempts": attempts}
    send = partial(terminal.client.add_assignment, name, layout, **fields)
    _show(terminal, _after_asking(send, yes))


def change(
    terminal: Terminal,
    assignment: Id,
    student: Student = None,
    due: Due = None,
    step_budget: Budget = None,
    attempts: Attempts = None,
) -> None:
    """For the teacher: change the terms, for all or for one student. `--due none` removes it."""
    terms = {"due": due, "step_budget": step_budget, "attempts": attempts}
    given = {name: None if to == "none" else to for name, to in terms.items() if to is not None}
    _show(terminal, terminal.client.assignment(assignment).change(student, **given))


def release(terminal: Terminal, assignment: Id) -> None:
    """For the teacher: close an assignment, and show students the world and their mistakes."""
    _show(terminal, terminal.client.assignment(assignment).release())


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
    file: Annotated[Path, typer.Argument(help="A CSV file that Canvas or Moodle exported.")],
    output: Annotated[Path, typer.Argument(help="Where to write the copy with the marks.")],
    id_column: Annotated[str, typer.Option(help="The column that holds the student ids.")],
    mark_column: Annotated[str, typer.Option(help="The column to fill in.")],
) -> None:
    """For the teacher: fill in a gradebook, and report whoever found no match."""
    found = terminal.client.assignment(assignment)
    report = found.fill_gradebook(file, output, id_column, mark_column)
    if not terminal.printed_json(report.json):
        lines = [f"Wrote {output}. Marks filled in: {report.filled}."]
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
