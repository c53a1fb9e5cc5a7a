// A policy, shown on its grid with a legend or, for a layout that has no grid, as a table.

import { fill, h } from "../base/dom.js";
import { number, percent } from "../base/words.js";
import { exitsOf } from "../data/catalogue.js";
import { choicesOf } from "../data/exact.js";
import { table } from "../parts/table.js";
import { Board } from "./board.js";
import { patches } from "./cells.js";
import { heatLegend, scaleOf, shade, whereActing } from "./heat.js";
import { arrows, flags, hasRoom, numbers, quarters, route, steppingStones } from "./overlays.js";

const MOST_LISTED = 500;

/**
 * @typedef {Object} Frame
 * @property {number[]} actions
 * @property {(number | null)[]} values what to shade by
 * @property {string} name what those values are
 * @property {(state: number) => import("../data/exact.js").Choice[]} choices the actions to draw
 * @property {number[]} [path]
 * @property {number[] | false} [wrong]
 * @property {number[][]} [q] to draw four values in each cell
 * @property {import("./heat.js").Scale} [scale] by default, the range of the values
 */

/**
 * @param {Object} layout
 * @returns {{element: HTMLElement, board: Board | null, show: (frame: Frame) => void,
 *   clear: () => void}}
 */
export function policyFigure(layout) {
  if (!layout.grid) {
    const element = h("div.states");
    const show = (frame) => fill(element, listing(layout, frame));
    return { element, board: null, show, clear: () => fill(element) };
  }
  const [board, legend] = [new Board(layout), h("figcaption.legend")];

  function clear() {
    board.draw({ heat: null, overlays: null });
    fill(legend);
  }

  const show = (frame) => fill(legend, draw(board, frame));
  return { element: h("figure", board.element, legend), board, show, clear };
}

/**
 * @param {Object} policy a policy view
 * @param {string} name what to call its values
 * @returns {Frame} its exact values and all its actions. A stochastic policy has no one route
 */
export function exactFrame(policy, name) {
  const { actions, values, probabilities, path } = policy;
  return { actions, values, name, choices: choicesOf(policy), path: probabilities ? [] : path };
}

/** Draws a frame, and returns the entries of its legend. */
function draw(board, { name, path = [], wrong, q, ...frame }) {
  const { layout } = board;
  // An exit already shows its reward, and all its actions do the same.
  const exits = exitsOf(layout);
  const actions = frame.actions.map((action, state) => (exits.has(state) ? -1 : action));
  const choices = (state) => (exits.has(state) ? [] : frame.choices(state));
  const values = whereActing({ actions }, frame.values);
  const scale = frame.scale ?? scaleOf(values);
  const flagged = wrong && flags(layout, wrong);
  if (q) {
    const { shades, labels } = quarters(layout, { actions, choices, q }, scale);
    const pointers = [
      arrows(layout, choices, 16, ".amid"),
      arrows(layout, choices, 44, ".instead"),
    ];
    board.draw({ heat: shades, overlays: [flagged, pointers, labels] });
  } else {
    const overlays = hasRoom(layout)
      ? [
          steppingStones(
            layout,
            path.slice(0, -1).filter((state) => !exits.has(state)),
          ),
          arrows(layout, choices, 27, ".raised"),
          numbers(layout, values),
        ]
      : [route(layout, path), arrows(layout, choices, 62, ".fine")];
    board.draw({
      heat: patches(layout, (state) => shade(scale, values[state])),
      overlays: [flagged, overlays],
    });
  }
  return [
    heatLegend(name, scale),
    !q && path.length > 0 && h("span", h("i.sample-route"), "likeliest route"),
    wrong && h("span", h("i.sample-wrong"), `${number(wrong.length, 1)} wrong`),
  ];
}

function listing(layout, { actions, choices, values, name, wrong }) {
  const mistakes = new Set(wrong || []);
  const states = [...actions.slice(0, MOST_LISTED).keys()];
  const describe = ({ action, probability }) =>
    layout.action_names[action] + (probability < 1 ? ` (${percent(probability)})` : "");
  const columns = [
    { title: "State", cell: (state) => layout.state_names?.[state] ?? state },
    { title: "Action", cell: (state) => choices(state).map(describe).join(", ") || "–" },
    { title: name, cell: (state) => number(values[state]), numeric: true },
    wrong && {
      title: "Wrong",
      cell: (state) =>
        mistakes.has(state) && h("i.sample-wrong", { role: "img", "aria-label": "wrong" }),
    },
  ];
  const more = actions.length > MOST_LISTED && `These are the first ${MOST_LISTED} states.`;
  return [table(columns.filter(Boolean), states), h("p.note", more)];
}
