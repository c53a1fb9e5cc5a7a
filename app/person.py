"""A person who uses the server."""

from dataclasses import dataclass

TEACHER = "teacher"  # The teacher's id. On a server with no sign-in, everyone is the teacher.


@dataclass(eq=False, slots=True)
class Person:
    id: str
    name: str
    token_hash: str | None = None
    student_id: str | None = None  # As in the teacher's gradebook.
    connections: int = 0
    unread_bytes: int = 0  # The size of the large responses that are still being sent.

    @property
    def teacher(self) -> bool:
        return self.id == TEACHER

    def controls(self, owner: str | None) -> bool:
        """Whether this person may see and change what `owner` made."""
        return self.id == owner or self.teacher
