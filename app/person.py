"""A person who uses the server."""

from dataclasses import dataclass

from rlcore.refusal import Refusal

TEACHER = "teacher"  # The teacher's id. On a server with no sign-in, everyone is the teacher.


@dataclass(eq=False, slots=True)
class Person:
    id: str
    name: str
    token_hash: str | None = None
    student_id: str | None = None  # As in the teacher's gradebook.
    assistant: bool = False
    on_roster: bool = False
    id_checked: bool = False  # The teacher gave `student_id`. Otherwise the student typed it.
    code: str | None = None  # A personal code to join with, until it is used.
    connections: int = 0
    unread_bytes: int = 0  # The size of the large responses that are still being sent.

    @property
    def teacher(self) -> bool:
        return self.id == TEACHER

    @property
    def staff(self) -> bool:
        return self.teacher or self.assistant

    def sees(self, owner: str | None) -> bool:
        """Whether this person may see what `owner` made."""
        return self.id == owner or self.staff

    def controls(self, owner: str | None) -> bool:
        """Whether this person may also change it."""
        return self.id == owner or self.teacher

    def check_controls(self, owner: str) -> None:
        if not self.controls(owner):
            raise Refusal("forbidden", "this is not yours, so you can see it but not change it")
