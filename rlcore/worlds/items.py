"""Keys, coins and doors. A grid has one layer of cells for each set of items that may be held."""

import re
from typing import NamedTuple

import numpy as np

from rlcore.arrays import Bools
from rlcore.refusal import Refusal
from rlcore.worlds.tiles import Grid, Tile

MAX_ITEMS = 16  # Each item doubles the number of states.


class Item(NamedTuple):
    name: str  # `key` or `coin`. Where there are several, `coin_1`, `coin_2` and so on.
    symbol: str
    cell: int


def find_items(rows: list[str], tiles: dict[str, Tile]) -> list[Item]:
    """The keys and coins in reading order. Bit `i` of a layer's number is the `i`-th of them."""
    cells = "".join(rows)
    symbols = [each for each in tiles if tiles[each].kind in ("key", "coin") and each in cells]
    if (count := sum(map(cells.count, symbols))) > MAX_ITEMS:
        detail = (
            f"the grid has {count:,} keys and coins, and the limit is {MAX_ITEMS}, because each "
            "doubles the number of states; remove some"
        )
        raise Refusal("too_large", detail, "grid")
    places = sorted(at.start() for each in symbols for at in re.finditer(re.escape(each), cells))
    kinds = [tiles[cells[place]].kind for place in places]
    items = []
    for number, (kind, place) in enumerate(zip(kinds, places, strict=True)):
        name = kind if kinds.count(kind) == 1 else f"{kind}_{kinds[: number + 1].count(kind)}"
        items.append(Item(name, cells[place], place))
    return items


def taken(n_items: int) -> Bools:
    """(layers, items) whether each item has been taken."""
    return (np.arange(2**n_items)[:, None] >> np.arange(n_items) & 1).astype(np.bool_)


def in_layers(grid: Grid, items: list[Item]) -> Grid:
    """The grid in each layer, where a taken item is floor and a locked door is a wall."""
    if not items:
        return grid
    tiles = grid.tiles | {"taken": Tile(kind="floor"), "locked": Tile(kind="wall")}
    tiles |= {item.name: grid.tiles[item.symbol] for item in items}
    position = {name: number for number, name in enumerate(tiles)}
    cells, has = grid.index.ravel(), taken(len(items))
    index = np.tile(cells, (len(has), 1))  # (layers, cells)
    for bit, item in enumerate(items):
        index[:, item.cell] = np.where(has[:, bit], position["taken"], position[item.name])
    for symbol, tile in grid.tiles.items():
        if tile.kind == "door":
            has_key = has[:, [item.symbol == tile.opened_by for item in items]].any(axis=1)
            index[np.ix_(~has_key, cells == position[symbol])] = position["locked"]
    return Grid(tiles, index.reshape(-1, *grid.index.shape))
