"""A lab's class, for its teacher: the roster, the assistants and the end of a term."""

from collections.abc import Sequence
from pathlib import Path

from gridlab.connection import Connection, path_of
from gridlab.errors import Error
from gridlab.responses import File, Response


class Classroom:
    """A `student` is named by their `id`, or by their `student_id`."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def show(self) -> Response:
        """The join code, the `students` with what they have done, and the `assistants`."""
        return Response(self._connection.json("GET", "/class"))

    def add_roster(
        self, file: File, id_column: str, name_column: str | Sequence[str] | None = None
    ) -> Response:
        """Make each row of a gradebook a student, with a personal code. Nobody is removed."""
        query = {"id_column": id_column, "name_column": name_column}
        gradebook = Path(file).read_bytes()
        return Response(self._connection.json("PUT", "/class/roster", gradebook, **query))

    def save_codes(self, file: File) -> None:
        """Write the students' unused codes as CSV, for a mail merge."""
        Path(file).write_bytes(self._connection.read("GET", "/class/roster.csv"))

    def change_student(
        self, student: str | int, name: str | None = None, student_id: str | int | None = None
    ) -> Response:
        """Rename a student, or set their id."""
        if name is None and student_id is None:
            raise Error("give a new `name`, or a new `student_id`")
        fields = {"name": name, "student_id": student_id}
        return Response(self._connection.json("PATCH", _path(student), fields))

    def new_token(self, student: str | int) -> str:
        """The student's old token stops working."""
        token: str = self._connection.json("POST", f"{_path(student)}/token")["token"]
        return token

    def remove_student(self, student: str | int) -> None:
        """Their work and their marks are deleted too."""
        self._connection.read("DELETE", _path(student))

    def add_assistant(self, name: str) -> Response:
        """The result has the assistant's `id` and `token`."""
        return Response(self._connection.json("POST", "/class/assistants", {"name": name}))

    def remove_assistant(self, id: str) -> None:
        self._connection.read("DELETE", "/class" + path_of("assistants", id))

    def end_term(self) -> Response:
        """Make a `backup`, remove everyone else and their work, and make the assignments drafts."""
        return Response(self._connection.json("POST", "/class/end-term"))


def _path(student: str | int) -> str:
    return "/class" + path_of("students", str(student))
