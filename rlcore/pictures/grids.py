"""Figures of a world: its layout, an episode in it, and a policy over a heat map of its values."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from rlcore.arrays import Floats, Ints
from rlcore.numerals import counted, number, signed
from rlcore.pictures import marks
from rlcore.pictures.arms import arms_figure
from rlcore.pictures.arrangement import Panel, arrange
from rlcore.pictures.board import Board
from rlcore.pictures.figure import Format, drawing
from rlcore.pictures.palette import NO_VALUE_COLOUR
from rlcore.pictures.panels import ROOM_FOR_ARROWS, ROOM_FOR_NUMBERS, Sheet
from rlcore.pictures.states import states_figure
from rlcore.pictures.text import Shares, action_shares
from rlcore.worlds.compiler import World
from rlcore.worlds.layout import Layout


@drawing()
def layout_figure(world: World, *, title: str, format: Format) -> bytes:
    """A grid's tiles, rewards and rules. For a table, where it starts and what can be done."""
    table, plan = world.table, arrange(world.layout, world.state_map)
    if world.grid is not None:
        board = Board(world, plan, Sheet(world, plan.panels[:1]), title)
        marks.draw_world(board, busy=np.zeros(table.n_states, np.bool_))
        return board.save(format, _rules(world.layout))
    if plan.arm_means is not None:
        return arms_figure(world, plan.arm_means, title=title, format=format)
    start, label = np.zeros(table.n_states), "start probability"
    start[table.starts] = table.start_probability
    available = (table.available & table.acts[:, None]).astype(np.float64)
    if plan.along is not None:
        return states_figure(
            world, plan.along, start, available, title=title, label=label, format=format
        )
    board = Board(world, plan, Sheet(world, plan.panels), title)
    board.shade(start > 0, start, label, scale=np.array([0, start.max()]))
    if _has_arrows(board):
        marks.draw_arrows(board, available)
    marks.draw_world(board, busy=start > 0)
    return board.save(format)


@drawing()
def episode_figure(
    world: World,
    visits: NDArray[np.integer] | None,
    path: Sequence[int],
    agent: int | None,
    *,
    title: str,
    format: Format,
    panels: Sequence[Panel] = (),
) -> bytes:
    """Where the agent is and has been. `visits` holds a count for each state.

    With an agent, the whole episode is drawn in the agent's panel.
    """
    counts = np.zeros(world.table.n_states) if visits is None else visits.astype(np.float64)
    plan, states = arrange(world.layout, world.state_map), np.asarray(path, np.int64)
    if plan.arm_means is not None:
        return arms_figure(world, plan.arm_means, title=title, format=format)
    if plan.along is not None:
        if visits is None:
            np.add.at(counts, states, 1)
        return states_figure(
            world, plan.along, counts, None, title=title, label="visits", format=format, agent=agent
        )
    if agent is None:
        sheet = Sheet(world, panels or plan.panels)
    else:
        sheet = Sheet(world, [world.state_map.panel_of(agent)])
        states, seen = sheet.in_first_panel(states), np.flatnonzero(counts)
        states, here = states[states >= 0], sheet.in_first_panel(seen)
        times, counts = counts[seen[here >= 0]], np.zeros_like(counts)
        np.add.at(counts, here[here >= 0], times)
    board, visited = Board(world, plan, sheet, title), (counts > 0) & world.table.acts
    if bar := board.shade(visited, counts, "visits", scale=np.array([0, counts.max()])):
        bar.locator = MaxNLocator("auto", integer=True)
    if board.cell >= ROOM_FOR_ARROWS or visits is None:  # In small cells it would hide the shades.
        marks.draw_path(board, states, "path")
    if board.cell >= ROOM_FOR_NUMBERS:
        states = board.states(visited)
        board.write(states, [number(count) for count in counts[states]], down=0.2)
    marks.draw_world(board, busy=visited)
    if agent is not None:
        marks.draw_agent(board, agent)
    return board.save(format)


@drawing()
def policy_figure(
    world: World,
    actions: Ints,
    values: Floats,
    path: Sequence[int],
    *,
    title: str,
    label: str,
    format: Format,
    mistakes: Sequence[int] = (),
    scale: Floats | None = None,
    shares: Shares | None = None,
    path_name: str = "likeliest route",
    references: Mapping[str, Floats] | None = None,
    panels: Sequence[Panel] = (),
    arm_estimates: Floats | None = None,
) -> bytes:
    """Each state's action, unless it is -1, and its value. `label` names the values.

    With `shares`, a state shows every action that has a share. The colours span the values or
    else `scale`, so that several figures can have the same colours. A chart of the values also
    draws the `references`, by their names.
    """
    acts, weights = world.table.acts.copy(), partial(action_shares, world, actions, shares)
    plan = arrange(world.layout, world.state_map)
    if plan.arm_means is not None:
        return arms_figure(
            world,
            plan.arm_means,
            weights()[0],
            arm_estimates,
            title=title,
            format=format,
            is_mistake=len(mistakes) > 0,
        )
    if plan.along is not None:
        return states_figure(
            world,
            plan.along,
            values,
            weights(),
            title=title,
            label=label,
            format=format,
            mistakes=mistakes,
            references=references,
        )
    sheet = Sheet(world, panels or plan.panels)
    board = policy = Board(world, plan, sheet, title)
    if world.grid is not None:
        acts &= ~marks.has_no_policy(board)
    if plan.action_marks and world.table.n_actions > 1:  # Then the values need a second board.
        marks.colour_by_action(policy, plan.action_marks, weights())
        marks.draw_world(policy, busy=acts)
        board = Board(world, plan, sheet, "", after=policy)
    board.shade(acts & np.isfinite(values), values, label, scale)
    if len(unknown := board.states(acts & ~np.isfinite(values))):
        board.colours[unknown] = to_rgba(NO_VALUE_COLOUR)
        board.legend.append((marks.swatch(NO_VALUE_COLOUR), "no finite value"))
    if plan.shows_route:
        marks.draw_path(board, path, path_name)
    marks.draw_mistakes(policy if plan.marks_on_actions else board, mistakes)
    if _has_arrows(board):
        marks.draw_arrows(board, weights() * acts[:, None])
    if board.cell >= ROOM_FOR_NUMBERS:
        states = board.states(acts)
        down = 0.33 if _has_arrows(board) or (plan.shows_route and len(path)) else 0
        board.write(states, _same_decimals(values[states]), down=down)
    marks.draw_world(board, busy=acts)
    return board.save(format)


def _has_arrows(board: Board) -> bool:
    return board.cell >= ROOM_FOR_ARROWS and board.plan.action_marks is None


def _same_decimals(values: Floats) -> list[str]:
    """The values, each with as many decimals as give the largest three digits."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    if not 0.01 <= largest < 1e5:
        return [number(value, 2) for value in values]
    decimals = int(np.clip(2 - np.floor(np.log10(largest)), 0, 3))
    return [
        f"{value:z,.{decimals}f}".replace("-", "−") if np.isfinite(value) else number(value)
        for value in values
    ]


def _rules(layout: Layout) -> str:
    rules = [f"A step pays {signed(layout.step_reward)}"]
    if layout.bump != layout.step_reward:
        rules.append(f"a bump pays {signed(layout.bump)}")
    if layout.slip:
        rules.append(f"{number(100 * layout.slip)}% of moves slip sideways")
    if layout.horizon:
        rules.append(f"the horizon is {counted(layout.horizon, 'step')}")
    if layout.noise:
        rules.append(f"rewards have noise of ± {number(layout.noise)}")
    return "; ".join(rules) + "."
