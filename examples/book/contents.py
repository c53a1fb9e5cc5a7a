"""Every result, by its name."""

from collections.abc import Callable
from importlib import import_module

from PIL.Image import Image

CHAPTERS = [
    "bandits",
    "dynamic_programming",
    "monte_carlo",
    "temporal_difference",
    "planning",
    "multi_step",
    "approximation",
    "mountain_car",
    "off_policy",
    "policy_gradient",
]

RESULTS: dict[str, Callable[..., Image]] = {
    name: function
    for chapter in CHAPTERS
    for name, function in vars(import_module(f".{chapter}", __package__)).items()
    if name.startswith(("figure_", "example_"))
}
