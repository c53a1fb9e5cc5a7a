"""Every result, by its name."""

from collections.abc import Callable

from PIL.Image import Image

from . import bandits, dynamic_programming, monte_carlo, multi_step, planning, temporal_difference

RESULTS: dict[str, Callable[..., Image]] = {
    name: function
    for module in (
        bandits,
        dynamic_programming,
        monte_carlo,
        temporal_difference,
        planning,
        multi_step,
    )
    for name, function in vars(module).items()
    if name.startswith(("figure_", "example_"))
}
