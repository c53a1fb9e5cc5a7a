"""Tiles, and the grid that a layout's rows of symbols stand for."""

from collections import Counter
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from rlcore.arrays import Bools, Ints
from rlcore.refusal import Refusal, quoted
from rlcore.spec import Reward, Scalar, Spec, Whole

Kind = Literal["floor", "start", "wall", "goal", "trap", "cliff", "teleport", "key", "coin", "door"]

Symbol = Annotated[str, Field(min_length=1, max_length=1, pattern=r"^[^\x00-\x1f\x7f]$")]
Cell = Annotated[list[Whole], Field(min_length=2, max_length=2)]


class Tile(Spec):
    """What a symbol stands for."""

    kind: Annotated[Kind, Scalar]
    reward: Reward | None = None
    """Paid on entering the tile, or on leaving a teleport. By default, `step_reward`."""
    to: Cell | None = None
    """The `[row, column]` that a teleport leads to."""
    key: Annotated[Symbol, Scalar] | None = None
    """The symbol of the key that opens a door. By default, `K`."""

    @property
    def opened_by(self) -> str | None:
        """A door's `key`, or its default."""
        return self.key or "K" if self.kind == "door" else None

    @model_validator(mode="after")
    def _check_fields_suit_the_kind(self) -> Self:
        if self.kind == "teleport" and self.to is None:
            raise ValueError("a teleport needs `to`, the [row, column] that it leads to")
        if self.kind != "teleport" and self.to is not None:
            raise ValueError(f"only a teleport has `to`; remove it from this {self.kind}")
        if self.kind != "door" and self.key is not None:
            raise ValueError(f"only a door has `key`; remove it from this {self.kind}")
        if self.kind == "wall" and self.reward is not None:
            raise ValueError("a wall is never entered; use `bump_reward` instead of its reward")
        return self


DEFAULT_TILES = {
    ".": Tile(kind="floor"),
    "S": Tile(kind="start"),
    "#": Tile(kind="wall"),
    "G": Tile(kind="goal", reward=1),
    "X": Tile(kind="trap", reward=-1),
    "C": Tile(kind="cliff", reward=-100),
}
ITEM_TILES = {"K": Tile(kind="key"), "$": Tile(kind="coin", reward=0.5), "D": Tile(kind="door")}


def check_grid(rows: list[str], tiles: dict[str, Tile]) -> None:
    """Refuse rows that do not make a world. Rows and columns count from 0."""
    width = Counter(map(len, rows)).most_common(1)[0][0]
    for number, row in enumerate(rows):
        if len(row) != width:
            detail = f"row {number} has {len(row)} cells, and the others have {width}"
            raise Refusal("ragged_grid", f"{detail}; make all rows equally long", "grid")
    cells = "".join(rows)
    used = set(cells)
    if unknown := used - tiles.keys():
        first = min(map(cells.index, list(unknown)[:100]))
        raise Refusal(
            "unknown_symbol",
            f"unknown symbol {quoted(cells[first])} at row {first // width}, "
            f"column {first % width}; "
            f"define it in `tiles`, or use one of {' '.join(tiles)}",
            "grid",
        )
    if not any(tiles[symbol].kind == "start" for symbol in used):
        raise Refusal("no_start", "the grid has no start; mark at least one cell `S`", "grid")
    keys = {symbol for symbol in used if tiles[symbol].kind == "key"}
    for symbol in sorted(used):
        if (to := tiles[symbol].to) is not None:
            _check_teleport(symbol, to, rows, tiles)
        if (key := tiles[symbol].opened_by) is not None and key not in keys:
            at = cells.index(symbol)
            detail = (
                f"the door {quoted(symbol)} at row {at // width}, column {at % width} "
                f"needs the key {quoted(key)}, and the grid has no such key; add one, "
                f"or redefine {quoted(symbol)}"
            )
            raise Refusal("no_key", detail, "grid")


def _check_teleport(symbol: str, to: list[int], rows: list[str], tiles: dict[str, Tile]) -> None:
    inside = 0 <= to[0] < len(rows) and 0 <= to[1] < len(rows[0])
    kind = tiles[rows[to[0]][to[1]]].kind if inside else None
    if kind in (None, "wall", "door"):
        place = f"a {kind}" if inside else f"outside the {len(rows)}×{len(rows[0])} grid"
        detail = f"teleport {quoted(symbol)} leads to {to}, which is {place}; choose an open cell"
        raise Refusal("bad_teleport", detail, f"tiles.{symbol}.to")


@dataclass(frozen=True)
class Grid:
    """A layout's cells, as arrays."""

    tiles: dict[str, Tile]  # The tiles in use. `index` holds positions in this dictionary.
    index: NDArray[np.uint8]  # (rows, columns), or (layers, rows, columns) for the compiler

    @classmethod
    def read(cls, rows: list[str], tiles: dict[str, Tile]) -> Self:
        cells = "".join(rows)
        symbols = [symbol for symbol in sorted(tiles) if symbol in cells]
        numbered = cells.translate({ord(symbol): at for at, symbol in enumerate(symbols)})
        index = np.frombuffer(bytearray(numbered, "latin-1"), np.uint8).reshape(len(rows), -1)
        return cls({symbol: tiles[symbol] for symbol in symbols}, index)

    @property
    def width(self) -> int:
        return int(self.index.shape[-1])

    def where(self, *kinds: Kind) -> Bools:
        """(rows, columns) whether each cell is of one of these kinds."""
        # Translating bytes is several times faster than indexing an array with them.
        matches = bytes(tile.kind in kinds for tile in self.tiles.values()).ljust(256, b"\0")
        found = bytearray(self.index.data).translate(matches)
        return np.frombuffer(found, np.bool_).reshape(self.index.shape)

    def symbols(self) -> NDArray[np.str_]:
        """(rows, columns) each cell's symbol."""
        return np.array(list(self.tiles)).take(self.index)

    def destinations(self) -> Ints:
        """(rows, columns) the state that each teleport leads to, and -1 elsewhere."""
        cells = [tile.to for tile in self.tiles.values()]
        states = [-1 if to is None else to[0] * self.width + to[1] for to in cells]
        return np.array(states, np.int32)[self.index]
