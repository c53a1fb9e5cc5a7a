// An episode under way: the agent, its route and its visits, on the grid if there is one.

import { fill, h } from "../base/dom.js";
import { Board } from "./board.js";
import { patches } from "./cells.js";
import { shade } from "./heat.js";
import { agent, hasRoom, route, visitCounts } from "./overlays.js";

const MOST_NAMED = 12;

/**
 * @param {Object} layout
 * @returns {{element: HTMLElement, show: (path: number[], current?: Object) => void}} `current` is
 *   the layout in force, if the world has changed
 */
export function episodeFigure(layout) {
  if (!layout.width) {
    const element = h("p.trajectory");
    const nameOf = (state) => layout.state_names?.[state] ?? state;
    const earlier = (path) => path.slice(-MOST_NAMED, -1).map((state) => `${nameOf(state)} → `);
    return {
      element,
      show: (path) => fill(element, earlier(path), h("b", path.length > 0 && nameOf(path.at(-1)))),
    };
  }
  const [board, marker] = [new Board(layout), agent(layout)];
  board.draw({ top: marker.element });

  function show(path, current = layout) {
    if (current !== board.layout) board.setLayout(current);
    const visits = new Map();
    for (const state of path) visits.set(state, (visits.get(state) ?? 0) + 1);
    const scale = { low: 0, high: Math.max(4, ...visits.values()) };
    board.draw({
      heat: patches(layout, (state) => shade(scale, visits.get(state) ?? null)),
      overlays: [route(layout, path), hasRoom(layout) && visitCounts(layout, visits)],
    });
    marker.moveTo(path.at(-1) ?? null);
  }

  return { element: board.element, show };
}
