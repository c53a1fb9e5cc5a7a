// Actions as colours, for a table whose actions are not moves and so cannot be arrows.

import { h } from "../base/dom.js";
import { css, patches } from "./cells.js";

const MOST_NAMED = 12;
// From the first action to the last: orange, pale and purple. Colour-blind readers can order them.
const STOPS = [
  [214, 116, 20, 1],
  [232, 226, 220, 1],
  [106, 76, 176, 1],
];

const blend = (colours, weights) =>
  STOPS[0].map((_, channel) =>
    colours.reduce((sum, each, i) => sum + weights[i] * each[channel], 0),
  );

function coloursOf({ action_names }) {
  return action_names.map((_, action) => {
    const position = (2 * action) / Math.max(1, action_names.length - 1);
    return blend(
      STOPS,
      STOPS.map((_, stop) => Math.max(0, 1 - Math.abs(position - stop))),
    );
  });
}

/**
 * @param {Object} layout
 * @param {(state: number) => import("../data/exact.js").Choice[]} choices
 * @returns {SVGElement} each cell in its action's colour, or in a blend of several
 */
export function actionPatches(layout, choices) {
  const colours = coloursOf(layout);
  return patches(layout, (state) => {
    const own = choices(state);
    if (own.length < 2) return colours[own[0]?.action];
    return blend(
      own.map(({ action }) => colours[action]),
      own.map(({ probability = 1 / own.length }) => probability),
    );
  });
}

/**
 * @param {Object} layout
 * @returns {HTMLElement[]} the colours of all the actions or, if there are many, of some
 */
export function actionLegend(layout) {
  const every = Math.ceil(layout.action_names.length / MOST_NAMED);
  return coloursOf(layout).map((colour, action) => {
    const sample = h("i.sample-action");
    sample.style.background = css(colour);
    return action % every === 0 && h("span", sample, layout.action_names[action]);
  });
}
