"""Drawing the worlds of the families that are grids: mazes, and scattered obstacles."""

import numpy as np

from rlcore.arrays import Bytes, Longs
from rlcore.kernel import kernel
from rlcore.worlds.families.generator import Generator, WorldNumbers, below, choose, generator_of
from rlcore.worlds.families.kinds import Maze, Obstacles

SYMBOLS = ".#XSG"
_FLOOR, _WALL, _TRAP, _START, _GOAL = range(len(SYMBOLS))
_FREE_TRIES = 10  # Obstacles are scattered freely this often, before a route is kept clear.


def draw_grids(family: Maze | Obstacles, numbers: WorldNumbers) -> Bytes:
    """(worlds, rows, columns) the position of each cell's symbol in `SYMBOLS`."""
    grids = np.full((len(numbers), family.size, family.size), _FLOOR, np.uint8)
    if isinstance(family, Maze):
        _draw_mazes(grids, numbers, family.loops)
    else:
        _draw_obstacles(grids.reshape(len(numbers), -1), numbers, family.size, *family.counts)
    grids[:, 0, 0], grids[:, -1, -1] = _START, _GOAL
    return grids


@kernel
def _draw_mazes(grids: Bytes, numbers: WorldNumbers, loops: float) -> None:
    size = grids.shape[1]
    side = size - 1 + size % 2
    for world in range(len(numbers)):
        generator = generator_of(numbers[world])
        maze = _odd_maze(generator, side, loops)
        # A maze of even size is one of odd size, with a row and a column of walls drawn twice.
        double_row = double_column = size
        if side < size:
            double_row = 1 + 2 * below(generator, side // 2)
            double_column = 1 + 2 * below(generator, side // 2)
        for row in range(size):
            for column in range(size):
                cell = (row - (row > double_row)) * side + column - (column > double_column)
                grids[world, row, column] = maze[cell]


@kernel
def _odd_maze(generator: Generator, side: int, loops: float) -> Bytes:
    """(cells,) a maze by Kruskal's method.

    The cells whose row and column are both even are rooms. The walls between rooms are taken in
    random order, and each is opened if its two rooms are not joined yet.
    """
    maze, parents = np.empty(side * side, np.uint8), np.arange(side * side)
    for cell in range(side * side):
        maze[cell] = _FLOOR if cell % 2 == 0 and cell // side % 2 == 0 else _WALL
    walls, closed = np.arange(1, side * side, 2), 0  # Every other cell lies between two rooms.
    choose(generator, walls, len(walls))
    for number in range(len(walls)):
        wall = int(walls[number])
        across = side if wall // side % 2 else 1
        one, other = _root(parents, wall - across), _root(parents, wall + across)
        if one != other:
            parents[one], maze[wall] = other, _FLOOR
        else:
            walls[closed] = wall
            closed += 1
    opened = int(loops * closed + 0.5)
    choose(generator, walls[:closed], opened)
    for wall in walls[:opened]:
        maze[wall] = _FLOOR
    return maze


@kernel
def _root(parents: Longs, cell: int) -> int:
    """The cell that stands for all those that are joined to this one."""
    while parents[cell] != cell:
        parents[cell] = parents[parents[cell]]
        cell = parents[cell]
    return cell


@kernel
def _draw_obstacles(grids: Bytes, numbers: WorldNumbers, size: int, walls: int, traps: int) -> None:
    """`grids` is (worlds, cells)."""
    for world in range(len(numbers)):
        generator, grid = generator_of(numbers[world]), grids[world]
        for attempt in range(_FREE_TRIES + 1):
            places = np.arange(1, size * size - 1)
            if attempt == _FREE_TRIES:
                places = _beside_a_route(generator, size)
            choose(generator, places, walls + traps)
            grid[:] = _FLOOR
            for number in range(walls + traps):
                grid[places[number]] = _WALL if number < walls else _TRAP
            if _corners_are_joined(grid, size):
                break


@kernel
def _beside_a_route(generator: Generator, size: int) -> Longs:
    """The cells that are not on a random route, which only goes down and right."""
    places, count = np.empty((size - 1) * (size - 1), np.int64), 0
    on_route = 0
    for cell in range(size * size - 1):
        if cell == on_route:
            downs, rights = size - 1 - cell // size, size - 1 - cell % size
            on_route += size if below(generator, downs + rights) < downs else 1
        else:
            places[count] = cell
            count += 1
    return places


@kernel
def _corners_are_joined(grid: Bytes, size: int) -> bool:
    parents = np.arange(size * size)
    for cell in range(size * size):
        if grid[cell] == _FLOOR:
            if cell % size and grid[cell - 1] == _FLOOR:
                parents[_root(parents, cell)] = _root(parents, cell - 1)
            if cell >= size and grid[cell - size] == _FLOOR:
                parents[_root(parents, cell)] = _root(parents, cell - size)
    return _root(parents, 0) == _root(parents, len(grid) - 1)
