"""Reading users' map files and table files into layouts."""

from rlcore.worlds.maps.options import MapOptions
from rlcore.worlds.maps.reader import may_hold_table, read_map

__all__ = ["MapOptions", "may_hold_table", "read_map"]
