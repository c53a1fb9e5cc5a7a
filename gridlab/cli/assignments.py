"""The commands for assignments: `gridlab assignment ...`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gridlab.cli import wording
from gridlab.cli.layouts import Form
from gridlab.cli.options import LayoutId, Save
from gridlab.cli.terminal import Terminal, table, with_terminal

if TYPE_CHECKING:
    from gridlab.assignments import Assignment

commands = typer.Typer(help="Set, do and mark assignments.", no_args_is_help=True)

Id = Annotated[str, typer.Argument(help="An assignment's id, from `gridlab assignment list`.")]
Due = Annotated[str | None, typer.Option(help="The deadline, as in 2027-03-01T23:59+01:00.")]
Budget = Annotated[int | None, typer.Option(help="The steps that each student may take.")]
Attempts = Annotated[int | None, typer.Option(help="How often each student may submit.")]
Student = Annotated[str | None, typer.Option(help="One student's id, or their student id.")]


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
    description = (assignment.description or "").splitlines()
    terminal.say(f"{assignment.name} ({assignment.id})", *description, *table(rows))
    if assignment.notes:
        terminal.say(*wording.paragraphs(assignment.notes))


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
    """Hand in a policy. This uses one attempt."""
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
            f"to {typical.scores[-1]:.2f}."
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
) -> None:
    """For the teacher: set an assignment."""
    fields: dict[str, Any] = {"description": description, "due": due, "points": points}
    fields |= {"step_budget": step_budget, "attempts": attempts}
    _show(terminal, terminal.client.add_assignment(name, layout, **fields))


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
        rows = [("id", "name", "student id", "mark", "attempts", "steps")]
        for each in students:
            who = (each.id, each.name, each.student_id or "")
            rows.append((*who, _number(each.mark), str(each.attempts_used), f"{each.steps_used:,}"))
        terminal.say(*table(rows, heading=True))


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
for remote in (show, starter, submit, mistakes, preview, add, change, release, marks, gradebook):
    commands.command()(with_terminal(remote))
