"""Many worlds of a family in one table, which one loop can step and one solve can grade."""

from rlcore.worlds.compiler import World, compile_layout
from rlcore.worlds.families.numbered import SomeWorlds
from rlcore.worlds.layout import Layout


def side_by_side(family: Layout, first: int, count: int) -> World:
    """`count` worlds from number `first` on. The table lists only the first world's starts."""
    single = compile_layout(family, first)
    if count == 1:
        return single
    table = compile_layout(SomeWorlds.of(family, first, count)).table._replace(
        starts=single.table.starts,
        start_probability=single.table.start_probability,
        start_cumulative=single.table.start_cumulative,
    )
    return World(SomeWorlds.of(family, first, count, apart=True), table, None, count=count)
