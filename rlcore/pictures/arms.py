"""The figure of a world with one state, such as a bandit: a bar for each arm's mean reward."""

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from rlcore.arrays import Floats
from rlcore.numerals import number
from rlcore.pictures.figure import FAINT, INK, RULE, Format, Legend, new_axes, save
from rlcore.pictures.palette import COLOURS, MISTAKE_COLOUR
from rlcore.pictures.scale import drawable
from rlcore.pictures.states import name_ticks
from rlcore.worlds.compiler import World

_MOST_NAMED = 16


def arms_figure(
    world: World,
    means: Floats,
    shares: Floats | None = None,
    estimates: Floats | None = None,
    *,
    title: str,
    format: Format,
    is_mistake: bool = False,
) -> bytes:
    """The arms that have `shares` are coloured, and each estimate is a diamond."""
    axes, arms, means = new_axes(460, 220, title), np.arange(len(means)), drawable(means)
    chosen = np.zeros(len(arms), np.bool_) if shares is None else shares > 0
    colour = MISTAKE_COLOUR if is_mistake else COLOURS[0]
    legend: Legend = [(Patch(color=RULE), "mean reward")]
    axes.vlines(
        arms, 0, means, np.where(chosen, colour, RULE).tolist(), lw=min(40, 300 / len(arms))
    )
    if chosen.any():
        legend.append((Patch(color=colour), "chosen" + ", a mistake" * is_mistake))
    if noise := world.layout.noise:
        axes.vlines(arms, means - noise, means + noise, FAINT, lw=1)
        sample = Line2D([], [], ls="", marker="|", ms=10, color=FAINT)
        legend.append((sample, f"noise, ± {number(noise)}"))
    if estimates is not None:
        estimates = drawable(np.where(np.isnan(means), np.nan, estimates))
        (diamonds,) = axes.plot(arms, estimates, "D", color=INK, mec="white")
        legend.append((diamonds, "estimate"))
    if len(arms) <= _MOST_NAMED:
        texts = ["" if np.isnan(mean) else number(mean) for mean in means]
        if shares is not None and (shares[chosen] < 1).any():
            texts = [f"{text}\n{share:.0%}" for text, share in zip(texts, shares, strict=True)]
        axes.secondary_xaxis("top").set_ticks(arms, texts)
    axes.axhline(0, color=FAINT, lw=0.8)
    axes.set(xlim=(-0.5, len(arms) - 0.5), xlabel="arm", ylabel="reward")
    name_ticks(axes.xaxis, world.layout.actions, _MOST_NAMED, max(4, 80 // len(arms)))
    return save(axes, format, legend, gap=36)
