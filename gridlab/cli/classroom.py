"""The teacher's commands for a class: `gridlab class ...`."""

from pathlib import Path
from typing import Annotated

import typer

from gridlab.cli import wording
from gridlab.cli.terminal import Terminal, inert, table, with_terminal

commands = typer.Typer(
    help="For the teacher: the roster, assistants and terms.", no_args_is_help=True
)

Student = Annotated[str, typer.Argument(help="A student's id, or their student id.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]


def _confirm(question: str, yes: bool) -> None:
    if not yes:
        typer.confirm(inert(question), abort=True, err=True)


def show(terminal: Terminal) -> None:
    """List the students and the assistants."""
    found = terminal.client.classroom.show()
    if not terminal.printed_json(found.json):
        rows = [["id", "name", "student id", "status"]]
        for each in found.students:
            status = "revoked" if each.revoked else "joined" if each.joined else "not joined"
            rows.append([each.id, each.name, each.student_id or "", status])
        rows += [[each.id, each.name, "", "assistant"] for each in found.assistants]
        code = f"the code {found.join_code}" if found.join_code else "a personal code"
        terminal.say(f"Students join at {found.address} with {code}.", *table(rows, heading=True))


def roster(
    terminal: Terminal,
    file: Annotated[Path, typer.Argument(help="Your gradebook, as CSV.")],
    id_column: Annotated[str, typer.Option(help="The column that holds the student ids.")],
    name_column: Annotated[
        list[str] | None, typer.Option(help="The column of names. Repeat it for a name in parts.")
    ] = None,
) -> None:
    """Make each row of a gradebook a student, with a personal code. Nobody is removed."""
    found = terminal.client.classroom.add_roster(file, id_column, name_column or None)
    if not terminal.printed_json(found.json):
        counts = f"Students on the roster: {len(found.students)}. New: {found.added}."
        advice = "`gridlab class codes FILE` saves their codes."
        terminal.say(f"{counts} {advice}", *wording.paragraphs(found.notes))


def codes(
    terminal: Terminal, file: Annotated[Path, typer.Argument(help="Where to write.")]
) -> None:
    """Save the students' unused codes as CSV, for a mail merge."""
    terminal.client.classroom.save_codes(file)
    if not terminal.printed_json({"file": str(file)}):
        terminal.say(f"Wrote {file}.")


def change(
    terminal: Terminal,
    student: Student,
    name: Annotated[str | None, typer.Option(help="Their new name.")] = None,
    student_id: Annotated[str | None, typer.Option(help="Their id in your gradebook.")] = None,
) -> None:
    """Rename a student, or set their id."""
    changed = terminal.client.classroom.change_student(student, name, student_id)
    if not terminal.printed_json(changed.json):
        terminal.say(f"{changed.name} ({changed.student_id or 'no student id'})")


def new_token(terminal: Terminal, student: Student) -> None:
    """Print a new token for a student. Their old one stops working."""
    token = terminal.client.classroom.new_token(student)
    if not terminal.printed_json({"token": token}):
        terminal.say(token)


def assistant(terminal: Terminal, name: Annotated[str, typer.Argument(help="Their name.")]) -> None:
    """Add an assistant, and print their token. It is shown only once."""
    added = terminal.client.classroom.add_assistant(name)
    if not terminal.printed_json(added.json):
        terminal.say(added.token)


def remove(
    terminal: Terminal,
    person: Annotated[
        str, typer.Argument(help="An id or a student id, from `gridlab class show`.")
    ],
    yes: Yes = False,
) -> None:
    """Remove a student or an assistant, with their work and their marks."""
    classroom = terminal.client.classroom
    found = classroom.show()
    everyone = [*found.students, *found.assistants]
    name = next((each.name for each in everyone if person in (each.id, each.student_id)), person)
    _confirm(f"Remove {name}, with all their work and marks?", yes)
    if any(each.id == person for each in found.assistants):
        classroom.remove_assistant(person)
    else:
        classroom.remove_student(person)
    if not terminal.printed_json({"removed": person}):
        terminal.say(f"Removed {name}.")


def end_term(terminal: Terminal, yes: Yes = False) -> None:
    """Make a backup, remove the students and the assistants, and make the assignments drafts."""
    _confirm("Remove every student and assistant, with all their work and marks?", yes)
    ended = terminal.client.classroom.end_term()
    if not terminal.printed_json(ended.json):
        terminal.say(
            f"Students removed: {ended.students}. Assistants removed: {ended.assistants}.",
            f"The backup is {ended.backup} on the server. The join code is {ended.join_code}.",
        )


for remote in (show, roster, codes, change, new_token, assistant, remove, end_term):
    commands.command()(with_terminal(remote))
