"""The teacher, the assistants and the students, and the tokens that stand for them."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import BeforeValidator
from sqlalchemy import Connection, select
from sqlalchemy.dialects.sqlite import insert

from app.access import tokens
from app.access.guesses import Guesses, Sender
from app.access.names import name_key, names_agree, student_id_key
from app.errors import log
from app.http.errors import not_found
from app.person import TEACHER, Person
from app.settings import Settings
from app.storage.database import Database
from app.storage.schema import lab, new_id, people
from rlcore.refusal import Refusal, quoted
from rlcore.spec import Name, whole
from rlcore.view import View

_STORED = ("name", "token_hash", "student_id", "assistant", "on_roster", "id_checked", "code")
_PUT = insert(people).on_conflict_do_update(
    ["id"], set_={name: insert(people).excluded[name] for name in (*_STORED, "name_key")}
)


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
        self._by_code: dict[str, Person] = {}
        # Other features add what they must clean up when a token is revoked.
        self.on_revoke: list[Callable[[Person], Awaitable[None]]] = []
        self.guesses = Guesses()
        self.changing = asyncio.Lock()  # Hold it from checking a change until it is stored.
        self.teacher = Person(TEACHER, "Teacher")
        self.by_id = {TEACHER: self.teacher}
        self.has_roster = False
        self._shared_code: str | None = None
        self.new_teacher_token: str | None = None  # This is shown once, on a lab's first start.

    @property
    def join_code(self) -> str | None:
        """The code that anyone can join with. A class with a roster has none."""
        return None if self.has_roster else self._shared_code

    async def load(self) -> None:
        await self._database.write(_put, [self.teacher])
        others = select(people).where(people.c.id != TEACHER).order_by(people.c.created_at)
        for row in await self._database.read(lambda c: c.execute(others).all()):
            self.by_id[row.id] = Person(row.id, **{name: getattr(row, name) for name in _STORED})
        self._index()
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
        if not (self._settings.needs_tokens and file.exists()):
            return
        if (token_hash := file.read_text()) != self.teacher.token_hash:
            self.teacher.token_hash = token_hash
            self._index()

    def student(self, id: str) -> Person:
        """The student with this `id`, or else with this `student_id`."""
        if id in self.by_id and not self.by_id[id].staff:
            return self.by_id[id]
        for person in self.by_id.values():
            if person.student_id and student_id_key(person.student_id) == student_id_key(id):
                return person
        raise not_found("student", id, "/v1/class")

    def students(self) -> list[Person]:
        """In the order of their names."""
        students = (person for person in self.by_id.values() if not person.staff)
        return sorted(students, key=lambda person: person.name.casefold())

    def assistants(self) -> list[Person]:
        return [person for person in self.by_id.values() if person.assistant]

    async def join(
        self,
        code: str,
        name: str | None,
        student_id: str | None,
        sender: Sender,
        retry_key: str | None,
    ) -> tuple[Person, str]:
        """Let a student in, and return their token. A repeated request gets the same token."""
        if self._shared_code is None:
            raise Refusal("forbidden", "this server is not a lab; use it without a token")
        asked_for = tokens.plain_code(code) if self.has_roster else name_key(name or "")
        token = tokens.derived_token(retry_key, asked_for) if retry_key else tokens.new_token()
        token_hash = tokens.hashed(token)
        if token_hash not in self._by_token:
            await self.guesses.check(sender, lambda: self._code_fault(code))
        async with self.changing:
            if joined := self._by_token.get(token_hash):
                return joined, token
            if fault := self._code_fault(code):  # It may have been used in the meantime.
                raise Refusal("wrong_code", fault, "code")
            if listed := self._by_code.get(tokens.plain_code(code)):
                _check_is_theirs(listed, name, student_id)
                person = replace(listed, token_hash=token_hash, code=None)
            else:
                person = Person(new_id("student"), _tidy(name or ""), token_hash, student_id)
                self._check_name(person)
                self._check_student_id(person)
            await self.store([person])
        log.info("%r joined", person.name)
        return self.by_id[person.id], token

    async def add_assistant(self, name: str, token: str) -> Person:
        person = Person(new_id("assistant"), _tidy(name), tokens.hashed(token), assistant=True)
        async with self.changing:
            self._check_name(person)
            await self.store([person])
        return person

    async def change(self, id: str, **fields: Any) -> Person:
        """Change some fields of the student with this `id` or `student_id`."""
        async with self.changing:
            changed = replace(student := self.student(id), **fields)
            if "name" in fields:
                changed.name = _tidy(changed.name)
                self._check_name(changed)
            if "student_id" in fields:
                self._check_student_id(changed)
            await self.store([changed])
        return student

    async def set_token(self, id: str, token: str | None) -> Person:
        """Replace a student's token or, with `None`, revoke it. An unused code stops working."""
        student = await self.change(id, token_hash=token and tokens.hashed(token), code=None)
        if token is None:
            await self.stop_work(student)
        return student

    async def stop_work(self, person: Person) -> None:
        for callback in self.on_revoke:
            await callback(person)

    async def store(self, persons: Sequence[Person]) -> None:
        """Store new people, and changed copies of known ones. The caller holds `changing`."""
        self.check_room(persons)
        await self._database.write(_put, persons)
        for person in persons:
            known = self.by_id.setdefault(person.id, person)
            for name in _STORED:
                setattr(known, name, getattr(person, name))
        self._index()

    def check_room(self, persons: Sequence[Person]) -> None:
        if new := sum(person.id not in self.by_id for person in persons):
            total = len(self.by_id) - 1 + new
            self._settings.check("max_students", total, "this would be student {}", "over_quota")

    @contextmanager
    def leaving(self, persons: Sequence[Person]) -> Iterator[None]:
        """Shut people out while they are deleted, and forget them unless that fails."""
        token_hashes = [person.token_hash for person in persons]
        for person in persons:
            person.token_hash = None
        self._index()
        try:
            yield
        except BaseException:
            for person, token_hash in zip(persons, token_hashes, strict=True):
                person.token_hash = token_hash
            raise
        else:
            for person in persons:
                del self.by_id[person.id]
        finally:
            self._index()

    async def set_join_code(self, code: str | None) -> None:
        def store(connection: Connection, code: str) -> None:
            connection.execute(lab.delete())
            connection.execute(lab.insert().values(join_code=code))

        code = code or tokens.new_code(groups=2)
        await self._database.write(store, code)
        self._shared_code = code

    def _index(self) -> None:
        everyone = self.by_id.values()
        self._by_token = {each.token_hash: each for each in everyone if each.token_hash}
        self._by_code = {tokens.plain_code(each.code): each for each in everyone if each.code}
        self.has_roster = any(each.on_roster for each in everyone)

    def _code_fault(self, typed: str) -> str | None:
        """Why this code lets nobody in, if that is so."""
        if self.join_code is not None:
            is_right = tokens.codes_match(typed, self.join_code)
            return None if is_right else "that is not the join code; ask the teacher for it"
        if tokens.plain_code(typed) in self._by_code:
            return None
        return (
            "in this class each student has a personal code that works once, and that is not an "
            "unused one; if you have used yours, sign in with your token or ask for a new token"
        )

    def _check_name(self, person: Person) -> None:
        if not name_key(person.name):
            raise Refusal("invalid_field", "`name` needs at least one visible character", "name")
        key = _unique_key(person)
        if any(_unique_key(each) == key for each in self.by_id.values() if each.id != person.id):
            fix = "choose another or, if it is yours, ask the teacher for a new token"
            raise Refusal("name_taken", f"the name {quoted(person.name)} is in use; {fix}", "name")

    def _check_student_id(self, person: Person) -> None:
        others = (each.student_id for each in self.by_id.values() if each.id != person.id)
        taken = map(student_id_key, filter(None, others))
        if person.student_id and student_id_key(person.student_id) in taken:
            detail = f"the student id {quoted(person.student_id)} is in use"
            raise Refusal(
                "student_id_taken", f"{detail}; the teacher can correct ids", "student_id"
            )


def _check_is_theirs(listed: Person, name: str | None, student_id: str | None) -> None:
    """A personal code needs nothing else. If more is given, it must fit the code's owner."""
    fix = "check that the code is yours, and leave this empty"
    if name is not None and not names_agree(name, listed.name):
        raise Refusal("invalid_field", f"the roster has another name for this code; {fix}", "name")
    if student_id and student_id_key(student_id) != student_id_key(listed.student_id or ""):
        detail = f"the roster has another id for this code; {fix}"
        raise Refusal("invalid_field", detail, "student_id")


def _tidy(name: str) -> str:
    return " ".join(name.split())


def _unique_key(person: Person) -> str:
    """Namesakes can be on a roster, because their ids tell them apart."""
    return f"{name_key(person.name)} {person.id}" if person.on_roster else name_key(person.name)


def _put(connection: Connection, persons: Sequence[Person]) -> None:
    for person in persons:
        row = {name: getattr(person, name) for name in ("id", *_STORED)}
        connection.execute(_PUT, row | {"name_key": _unique_key(person), "created_at": time.time()})
