"""The teacher and the students, and the tokens that stand for them."""

import time
import unicodedata
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator
from sqlalchemy import Connection, func, select
from sqlalchemy.dialects.sqlite import insert

from app.access import tokens
from app.access.guesses import Guesses, Sender
from app.errors import log
from app.http.errors import not_found
from app.person import TEACHER, Person
from app.settings import Settings
from app.storage.database import Database
from app.storage.schema import lab, new_id, people
from rlcore.refusal import Refusal, quoted
from rlcore.spec import Name, whole
from rlcore.view import View


def _id_as_text(value: Any) -> Any:
    """An id may be sent as a number. An empty one counts as not given."""
    value = whole(value)
    return str(value).strip() or None if type(value) in (int, str) else value


StudentId = Annotated[Name | None, BeforeValidator(_id_as_text)]


@dataclass(frozen=True)
class Identity(View):
    id: str
    name: str
    student_id: str | None


class People:
    """Everyone is kept in memory, so that checking a token costs one hash."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings = settings
        self._database = database
        self._by_token: dict[str, Person] = {}
        # Other features add what they must clean up when a token is revoked.
        self.on_revoke: list[Callable[[Person], Awaitable[None]]] = []
        self.guesses = Guesses()
        self.teacher = Person(TEACHER, "Teacher")
        self.by_id = {TEACHER: self.teacher}
        self.join_code: str | None = None
        self.new_teacher_token: str | None = None  # This is shown once, on a lab's first start.

    async def load(self) -> None:
        await self._database.write(_insert, self.teacher)
        students = select(people).where(people.c.id != TEACHER).order_by(people.c.created_at)
        for row in await self._database.read(lambda c: c.execute(students).all()):
            self.by_id[row.id] = Person(row.id, row.name, student_id=row.student_id)
            self._assign(self.by_id[row.id], row.token_hash)
        if not self._settings.needs_tokens:
            return
        stored = await self._database.read(lambda c: c.scalar(select(lab.c.join_code)))
        await self.set_join_code(self._settings.join_code or stored)
        if self._settings.teacher_token is not None:
            chosen = self._settings.teacher_token.get_secret_value()
            tokens.set_teacher_token(self._settings.data, chosen)
        elif not (self._settings.data / tokens.TEACHER_FILE).exists():
            self.new_teacher_token = tokens.new_token()
            tokens.set_teacher_token(self._settings.data, self.new_teacher_token)
        self.read_teacher_token()

    def holder(self, token: str) -> Person | None:
        token_hash = tokens.hashed(token)
        if token_hash not in self._by_token:
            self.read_teacher_token()
        return self._by_token.get(token_hash)

    def read_teacher_token(self) -> None:
        """Read the teacher's token again, in case `gridlab teacher-token` has replaced it."""
        file = self._settings.data / tokens.TEACHER_FILE
        if self._settings.needs_tokens and file.exists():
            self._assign(self.teacher, file.read_text())

    def student(self, id: str) -> Person:
        """The student with this `id`, or else with this `student_id`."""
        if id != TEACHER and id in self.by_id:
            return self.by_id[id]
        for person in self.by_id.values():
            if person.student_id and student_id_key(person.student_id) == student_id_key(id):
                return person
        raise not_found("student", id, "/v1/class")

    def students(self) -> list[Person]:
        """In the order of their names."""
        students = (person for person in self.by_id.values() if not person.teacher)
        return sorted(students, key=lambda person: person.name.casefold())

    async def join(
        self, code: str, name: str, student_id: str | None, sender: Sender, retry_key: str | None
    ) -> tuple[Person, str]:
        """Add a student and return their token. A repeated request gets the same token."""
        if self.join_code is None:
            raise Refusal("forbidden", "this server is not a lab; use it without a token")
        await self.guesses.check(sender, code, self.join_code)
        if not _name_key(name):
            raise Refusal("invalid_field", "`name` needs at least one visible character", "name")
        token = (
            tokens.derived_token(retry_key, _name_key(name)) if retry_key else tokens.new_token()
        )
        if joined := self._by_token.get(tokens.hashed(token)):
            return joined, token
        person = Person(new_id("student"), " ".join(name.split()), tokens.hashed(token), student_id)
        await self._database.write(self._admit, person)
        self.by_id[person.id] = person
        self._assign(person, person.token_hash)
        log.info("%r joined", person.name)
        return person, token

    async def set_token(self, student: Person, token: str | None) -> None:
        """Replace a student's token or, with `None`, revoke it."""
        token_hash = None if token is None else tokens.hashed(token)
        change = people.update().where(people.c.id == student.id).values(token_hash=token_hash)
        await self._database.write(lambda c: c.execute(change).close())
        self._assign(student, token_hash)
        if token is None:
            for callback in self.on_revoke:
                await callback(student)

    async def set_student_id(self, student: Person, student_id: str | None) -> None:
        await self._database.write(_set_student_id, student.id, student_id)
        student.student_id = student_id

    async def set_join_code(self, code: str | None) -> None:
        def store(connection: Connection, code: str) -> None:
            connection.execute(lab.delete())
            connection.execute(lab.insert().values(join_code=code))

        code = code or tokens.new_join_code()
        await self._database.write(store, code)
        self.join_code = code

    def _assign(self, person: Person, token_hash: str | None) -> None:
        self._by_token.pop(person.token_hash or "", None)
        person.token_hash = token_hash
        if token_hash is not None:
            self._by_token[token_hash] = person

    def _admit(self, connection: Connection, person: Person) -> None:
        count = connection.execute(select(func.count()).select_from(people)).scalar_one()
        self._settings.check("max_students", count, "this would be student {}", "over_quota")
        if not _insert(connection, person):
            raise Refusal(
                "name_taken",
                f"the name {quoted(person.name)} is in use; choose another or, if it is yours, "
                "ask the teacher for a new token",
                "name",
            )
        _set_student_id(connection, person.id, person.student_id)


def _set_student_id(connection: Connection, id: str, student_id: str | None) -> None:
    others = select(people.c.student_id).where(people.c.id != id, people.c.student_id.is_not(None))
    if student_id and student_id_key(student_id) in map(student_id_key, connection.scalars(others)):
        detail = f"the student id {quoted(student_id)} is in use; the teacher can correct ids"
        raise Refusal("student_id_taken", detail, "student_id")
    connection.execute(people.update().filter_by(id=id).values(student_id=student_id))


def student_id_key(student_id: str) -> str:
    """Two ids are the same if they differ only in case, or in the spaces around them."""
    return unicodedata.normalize("NFKC", student_id).strip().casefold()


def _insert(connection: Connection, person: Person) -> bool:
    row = insert(people).values(
        id=person.id,
        name=person.name,
        name_key=_name_key(person.name),
        token_hash=person.token_hash,
        created_at=time.time(),
    )
    return connection.execute(row.on_conflict_do_nothing()).rowcount == 1


def _name_key(name: str) -> str:
    """A name without its case, spacing, compatibility forms and invisible characters."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(symbol for symbol in folded if unicodedata.category(symbol)[0] not in "CZ")
