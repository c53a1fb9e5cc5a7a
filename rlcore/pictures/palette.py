"""The colours of figures and frames. They follow Okabe and Ito's, for colour-blind readers."""

from rlcore.worlds.tiles import Kind

COLOURS = ("#1c86e2", "#e0661f", "#12a37a", "#cc79a7", "#e6a817", "#6cc3ee", "#8b7be8")
TILE_COLOURS: dict[Kind, str] = {
    "floor": "#ffffff",
    "start": "#f0e442",
    "wall": "#33363b",
    "goal": "#009e73",
    "trap": "#d55e00",
    "cliff": "#cc79a7",
    "teleport": "#56b4e9",
    "key": "#e69f00",
    "coin": "#ffe9a8",
    "door": "#a6761d",
}
PATH_COLOUR, MISTAKE_COLOUR, TELEPORT_COLOUR = "#e69f00", "#b2182b", "#6a3d9a"
AGENT_COLOUR = "#0072b2"  # In an environment's frames, which an agent may have learned from.
NO_VALUE_COLOUR, ABSENT_COLOUR = "#b8b2a7", "#e6e9ed"
# From the first action to the last. They are all light, so that dark text can be read on them.
ACTION_RAMP, TIE_COLOUR = ("#f2a14e", "#fbf1cf", "#a78fe0"), "#aab2bc"
