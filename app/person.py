"""A person who uses the server."""

from dataclasses import dataclass

TEACHER = "teacher"  # The teacher's id. Alone on loopback, everyone is the teacher.


@dataclass(eq=False, slots=True)
class Person:
    id: str
    name: str
    token_hash: str | None = None
    connections: int = 0
    unread_bytes: int = 0  # Of large answers.

    @property
    def teacher(self) -> bool:
        return self.id == TEACHER

    def controls(self, owner: str | None) -> bool:
        """Whether this person may see and change what `owner` made."""
        return self.id == owner or self.teacher
