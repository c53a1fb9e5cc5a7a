"""What a file's symbols mean, according to the legend, the file's format and the layout."""

import re
from collections.abc import Sequence
from itertools import chain, islice
from string import ascii_lowercase

from rlcore.refusal import Refusal, UnknownSymbols, quoted
from rlcore.spec import MAX_REWARD
from rlcore.worlds.maps.options import Format
from rlcore.worlds.tiles import DEFAULT_TILES, ITEM_TILES, Kind, Tile

Rows = Sequence[Sequence[str]]  # A row is a string of symbols, or a list of cells.

BLANK = " "
KINDS_BY_NAME: dict[str, Kind] = {
    tile.kind: tile.kind for tile in (DEFAULT_TILES | ITEM_TILES).values()
}

# These replace the layout's own symbols: Pacman's G is a ghost, and Moving AI's is ground.
CONVENTIONS: dict[Format, dict[str, Kind]] = {
    "pacman": {"%": "wall", "P": "start", ".": "goal", BLANK: "floor"},
    "movingai": {**dict.fromkeys(".GS", "floor"), **dict.fromkeys("@OTW", "wall")},
}

_NUMBER = re.compile(r"[-+]?(?!0\d)\d{1,9}(?:[.,]\d{0,20})?(?:[eE][-+]?\d\d?)?")
_SYMBOL = re.compile(r"\S|[^\s:,]{1,12}")  # A longer cell is taken to be a note.
_SPARE_SYMBOLS = ascii_lowercase + "".join(map(chr, range(0xC0, 0x180)))
_MOST_TILES = 100
_LEGEND_ENTRY = re.compile(r"\s*(.[^:,]*):\s*([^,]+)(?:,\s*|$)")


def plain_number(cell: str) -> str:
    """`1` for `1.0` or `1e+00`, as pandas and numpy write it, and any other cell as it is."""
    if _NUMBER.fullmatch(cell) and (number := float(cell.replace(",", "."))).is_integer():
        return str(int(number))
    return cell


class Symbols:
    """The translation from a file's symbols to a layout's."""

    def __init__(self, tiles: dict[str, Tile], legend: str | None) -> None:
        self.tiles = tiles
        self.new_tiles: dict[str, Tile] = {}  # One for each reward that the legend gives.
        self.legend = self._read_legend((legend or "").strip())

    def kind_of(self, symbol: str) -> Kind:
        """The kind of one of the layout's symbols."""
        return (self.new_tiles.get(symbol) or self.tiles[symbol]).kind

    def exact_kind(self, cell: str) -> Kind | None:
        """The kind of a file's cell, if it is spelt exactly as in the legend or the layout."""
        symbol = self.legend.get(cell, cell if cell in self.tiles else None)
        return None if symbol is None else self.kind_of(symbol)

    def of_kind(self, kind: Kind) -> str:
        """The layout's symbol for a kind of tile: the default one, unless that was redefined."""
        for symbol, tile in self.tiles.items():
            if tile.kind == kind:
                return symbol
        detail = f"the base redefines the symbol for {kind} and has no other; choose another base"
        raise Refusal("bad_map", detail, "base")

    def meaning(self, cell: str, format: Format = "text") -> str | None:
        """The layout's symbol for a cell, or `None` if that would be a guess."""
        spellings = cell, plain_number(cell), cell.upper(), cell.lower()
        for spelling in spellings:
            if spelling in self.legend:
                return self.legend[spelling]
        if format in CONVENTIONS:
            kind = CONVENTIONS[format].get(cell.upper())
        else:
            for spelling in spellings:
                if spelling in self.tiles:
                    return spelling
            kind = "floor" if cell == BLANK else "start" if cell.upper() == "A" else None
        return None if kind is None else self.of_kind(kind)

    def marks_floor(self, cells: set[str], format: Format = "text") -> bool:
        """Whether one of these cells is a visible symbol for floor."""
        meanings = (self.meaning(cell, format) for cell in cells - {BLANK})
        return any(symbol and self.kind_of(symbol) == "floor" for symbol in meanings)

    def translate(self, rows: Rows, format: Format) -> list[str]:
        """The rows in the layout's symbols."""
        known: dict[str, str] = {}
        for number, row in enumerate(rows):
            for cell in dict.fromkeys(row):
                if cell not in known:
                    if (symbol := self.meaning(cell, format)) is None:
                        raise self._unknown(rows, number, cell, format)
                    known[cell] = symbol
        return ["".join(map(known.__getitem__, row)) for row in rows]

    def _unknown(self, rows: Rows, number: int, cell: str, format: Format) -> Refusal:
        place = f"row {number}, column {rows[number].index(cell)} (both count from 0)"
        fixes, listed = [], []
        if _SYMBOL.fullmatch(plain_number(cell)):
            cells = islice(dict.fromkeys(chain.from_iterable(rows)), 200)
            unknown = [plain_number(c) for c in cells if self.meaning(c, format) is None]
            listed = [symbol for symbol in dict.fromkeys(unknown) if _SYMBOL.fullmatch(symbol)]
            legend = ",".join(f"{symbol}:KIND" for symbol in listed[:20])
            kinds = ", ".join(KINDS_BY_NAME)
            fixes.append(
                f"say what it means with `legend={legend}` (KIND is one of {kinds}, and may have "
                "a reward, as in goal=5)"
            )
        if not fixes or re.search(r"[^\W\d]{3}", cell if len(cell) > 1 else "".join(rows[number])):
            fixes.append(
                "if it is a note or a heading, remove it: the file may hold only the map, "
                "after a title of one line and a blank line"
            )
        detail = f"unknown symbol {quoted(cell)} at {place}; {'; or '.join(fixes)}"
        return UnknownSymbols(detail, listed)

    def _read_legend(self, text: str) -> dict[str, str]:
        legend: dict[str, str] = {}
        position = 0
        while position < len(text):
            if not (entry := _LEGEND_ENTRY.match(text, position)):
                detail = f"cannot read {quoted(text[position:])}; write it like `1:wall,2:start`"
                raise Refusal("bad_legend", detail, "legend")
            cell = plain_number(entry[1].strip())
            symbol = self._symbol_meaning(entry[2].strip(), cell)
            if legend.setdefault(cell, symbol) != symbol:
                detail = f"the legend gives {quoted(cell)} two meanings; keep one"
                raise Refusal("bad_legend", detail, "legend")
            position = entry.end()
        return legend

    def _symbol_meaning(self, meaning: str, cell: str) -> str:
        """The layout's symbol for a meaning such as `wall`, `H` or `goal=5`."""
        name, has_reward, number = meaning.rpartition("=")
        if meaning in self.tiles or not has_reward:
            return self._symbol_named(meaning)
        plain = self.tiles[self._symbol_named(name.strip())]
        try:
            tile = Tile(**dict(plain) | {"reward": float(number.replace("−", "-"))})
        except ValueError:
            detail = (
                f"cannot use {quoted(meaning)}; a reward is a number within ±{MAX_REWARD:g}, as "
                "in `goal=5`, and a wall has none"
            )
            raise Refusal("bad_legend", detail, "legend") from None
        return self._symbol_for(tile, preferred=[cell, cell.swapcase()])

    def _symbol_for(self, tile: Tile, preferred: list[str]) -> str:
        """The symbol that stands for this tile. One is added if there is none yet."""
        known = self.tiles | self.new_tiles
        for symbol, other in known.items():
            if other == tile:
                return symbol
        if len(known) >= _MOST_TILES:
            detail = f"the legend gives too many rewards; a map may use {_MOST_TILES} kinds of tile"
            raise Refusal("bad_legend", detail, "legend")
        spare = [*(each for each in preferred if len(each) == 1), *_SPARE_SYMBOLS]
        symbol = next(each for each in spare if each not in known)
        self.new_tiles[symbol] = tile
        return symbol

    def _symbol_named(self, name: str) -> str:
        if name in self.tiles:
            return name
        if kind := KINDS_BY_NAME.get(name.lower()):
            return self.of_kind(kind)
        detail = (
            f"{quoted(name)} is not a meaning that a legend can give; use one of "
            f"{', '.join(KINDS_BY_NAME)}, or one of the layout's symbols: {' '.join(self.tiles)}"
        )
        raise Refusal("bad_legend", detail, "legend")
