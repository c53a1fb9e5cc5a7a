// An episode under way: the agent's state by name and, where there are cells, its route and visits.

import { fill, h } from "../base/dom.js";
import { stateName } from "../base/words.js";
import { choicesOf } from "../data/exact.js";
import { actionCells, actionLegend } from "./actions.js";
import { armsFigure } from "./arms.js";
import { Board } from "./board.js";
import { patches } from "./cells.js";
import { shade } from "./heat.js";
import { agent, arrows, hasRoom, route, visitCounts } from "./overlays.js";
import { positionsOf } from "./panel.js";
import { choicesByCell } from "./policy.js";

const MOST_NAMED = 8;

/**
 * @param {Object} layout empty if it is hidden
 * @returns {{element: HTMLElement, show: (path: number[], current?: Object, hint?: Object) => void}}
 *   `current` is the layout in force, if the world has changed, and `hint` is a solution to draw
 */
export function episodeFigure(layout) {
  const form = { cells: onBoard, arms: onArms }[layout.arrangement?.form] ?? inWords;
  const [figure, best] = [form(layout), h("p.legend.best")];

  function show(path, current = layout, hint = null) {
    const choices = hint && choicesOf(hint);
    figure.show(path, current, choices);
    const here = choices && path.length ? choices(path.at(-1)) : [];
    const names = here.map(({ action }) => current.action_names[action]);
    best.hidden = !hint;
    fill(best, h("span", "Best here: ", h("b", names.join(", ") || "–")));
  }

  return { element: h("div", figure.element, best), show };
}

function inWords() {
  const element = h("p.trajectory");

  function show(path, layout) {
    const nameOf = (state) => (layout.state_map ? stateName(layout, state) : state);
    const earlier = path.slice(-MOST_NAMED, -1).map((state) => `${nameOf(state)} → `);
    fill(element, earlier, h("b", path.length > 0 && nameOf(path.at(-1))));
  }

  return { element, show };
}

function onArms() {
  const { element, show } = armsFigure();
  return { element, show: (_, layout, choices) => show(layout, choices && { choices }) };
}

/** The whole episode is drawn in the panel that the agent is in now. */
function onBoard(first) {
  const board = new Board(first, first.arrangement.panels[0], { rulers: true });
  const [marker, name, legend] = [agent(board.panel), h("p.state-name"), h("div.legend")];
  board.draw({ top: marker.element });

  function show(path, layout, choices) {
    const state = path.at(-1);
    board.setLayout(layout, path.length ? positionsOf(layout, state) : undefined);
    const { panel } = board;
    const cells = path.map(panel.cellOf).filter((cell) => cell !== undefined);
    const visits = new Map();
    for (const cell of cells) visits.set(cell, (visits.get(cell) ?? 0) + 1);
    const scale = { low: 0, high: Math.max(4, ...visits.values()) };
    const hints = choices && choicesByCell(panel, choices);
    const coloured = hints && layout.arrangement.action_marks && actionCells(panel, hints);
    board.draw({
      heat: coloured?.shades ?? patches(panel, (cell) => shade(scale, visits.get(cell) ?? null)),
      overlays: [
        route(panel, cells),
        coloured?.labels ?? (hasRoom(panel) && visitCounts(panel, visits)),
        hints && arrows(panel, hints, 40, ".fine"),
      ],
    });
    marker.moveTo(path.length ? panel.cellOf(state) : undefined);
    fill(name, path.length > 0 && stateName(layout, state));
    fill(legend, coloured && actionLegend(layout, coloured.hasTies));
  }

  return { element: h("div", h("div.panel", board.element), name, legend), show };
}
