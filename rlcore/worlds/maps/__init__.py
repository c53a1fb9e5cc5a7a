"""Map files as people bring them, read into layouts."""

from rlcore.worlds.maps.options import MapOptions
from rlcore.worlds.maps.reader import read_map

__all__ = ["MapOptions", "read_map"]
