"""What an assignment asks of a student, and the choice of each student's own worlds."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from app.assignments.kinds.policy import floor_gap_of
from app.assignments.kinds.regret import checked_length, floor_regret_of
from app.assignments.kinds.values import floor_error_of
from app.assignments.numbering import secret_world
from rlcore.algorithms.parts.fixed_policies import FixedPolicy
from rlcore.refusal import Refusal
from rlcore.stopping import raise_if_stopped
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.coordinates import coordinates_of
from rlcore.worlds.families.numbered import numbered_world
from rlcore.worlds.layout import Layout

Kind = Literal["policy", "values", "regret"]

# A family is accepted if a few worlds of a small sample can be marked. A student's own search
# may go on much longer, so it all but never fails.
_SAMPLE, _SAMPLE_TRIES = 3, 30
_TRIES_EACH = 1000


class OwnWorld(NamedTuple):
    number: int  # It is 0 if the layout is not a family.
    floor_loss: float  # The loss that scores 0. For regret, it is that of one episode.


@dataclass(frozen=True)
class Exercise:
    layout: Layout
    kind: Kind
    target_policy: FixedPolicy = "random"  # Only for the kind `values`.
    rounds: int = 1  # How many worlds each student has.

    def checked(self, show_coordinates: bool = False) -> tuple[float, int | None]:
        """A world's floor and, for regret, an episode's length. An unfair exercise is refused."""
        if show_coordinates:
            check_coordinates(self.layout)
        length = checked_length(self.layout) if self.kind == "regret" else None
        if self.layout.family is None:
            return self._floor_loss(0), length
        return self._search(b"sample", _SAMPLE, _SAMPLE_TRIES)[0].floor_loss, length

    def own_worlds(self, key: bytes) -> list[OwnWorld]:
        """A person's world for each round: the first of their secret numbers that can be marked."""
        if self.layout.family is None:
            return [OwnWorld(0, self._floor_loss(0))]
        try:
            return self._search(key, self.rounds, self.rounds * _TRIES_EACH)
        except Refusal as refusal:  # Its own words would describe the family.
            raise Refusal(refusal.code, "no world was found for you; tell the teacher") from None

    def _search(self, key: bytes, count: int, tries: int) -> list[OwnWorld]:
        found = []
        for index in range(tries):
            raise_if_stopped()
            number = secret_world(key, index)
            try:
                found.append(OwnWorld(number, self._floor_loss(number)))
            except Refusal as refusal:
                if refusal.code not in ("unsuitable_layout", "bad_policy"):
                    raise
                reason = refusal
            if len(found) == count:
                return found
        raise reason

    def _floor_loss(self, number: int) -> float:
        if self.kind == "policy":
            return floor_gap_of(numbered_world(self.layout, number))
        world = compile_layout(self.layout, number)
        if self.kind == "values":
            return floor_error_of(world, self.target_policy)
        return floor_regret_of(world)


def check_coordinates(layout: Layout) -> None:
    if not coordinates_of(layout):
        detail = "this layout has no coordinates to show; give it `coordinates`"
        raise Refusal("invalid_field", detail, "show_coordinates")
