// A policy, shown on its grid with a key or, for a layout that has no grid, as a table.

import { fill, h } from "../base/dom.js";
import { number } from "../base/words.js";
import { table } from "../parts/table.js";
import { Board } from "./board.js";
import { patches } from "./cells.js";
import { heatKey, scaleOf, shade, whereActing } from "./heat.js";
import { arrows, flags, hasRoom, numbers, quarters, route, steppingStones } from "./marks.js";

const MOST_LISTED = 500;

/**
 * @typedef {Object} Frame
 * @property {number[]} actions
 * @property {(number | null)[]} values what to shade by
 * @property {string} name what those values are
 * @property {number[]} [shown] the actions to draw, if not all
 * @property {number[]} [path]
 * @property {number[] | false} [wrong]
 * @property {number[][]} [q] to draw four values in each cell
 * @property {import("./heat.js").Scale} [scale] by default, the range of the values
 */

/**
 * @param {Object} layout
 * @returns {{element: HTMLElement, board: Board | null, show: (frame: Frame) => void}}
 */
export function policyFigure(layout) {
  if (!layout.grid) {
    const element = h("div.states");
    return { element, board: null, show: (frame) => fill(element, listing(layout, frame)) };
  }
  const [board, key] = [new Board(layout), h("figcaption.key")];
  const show = (frame) => fill(key, draw(board, frame));
  return { element: h("figure", board.element, key), board, show };
}

/**
 * @param {Object} policy the random policy's view
 * @returns {Frame} its exact values, with no arrows: it prefers no action
 */
export function chanceFrame({ actions, values }) {
  return { actions, values, name: "Value", shown: actions.map(() => -1) };
}

/** Draws a frame, and gives the entries of its key. */
function draw(board, { actions, shown = actions, name, path = [], wrong, q, ...frame }) {
  const { layout } = board;
  const values = whereActing({ actions }, frame.values);
  const scale = frame.scale ?? scaleOf(values);
  const flagged = wrong && flags(layout, wrong);
  if (q) {
    const { shades, labels } = quarters(layout, { actions, shown, q }, scale);
    const pointers = [arrows(layout, shown, 16, ".amid"), arrows(layout, shown, 44, ".instead")];
    board.draw({ heat: shades, marks: [flagged, pointers, labels] });
  } else {
    const marks = hasRoom(layout)
      ? [
          steppingStones(layout, path),
          arrows(layout, shown, 27, ".raised"),
          numbers(layout, values),
        ]
      : [route(layout, path), arrows(layout, shown, 62, ".fine")];
    board.draw({
      heat: patches(layout, (state) => shade(scale, values[state])),
      marks: [flagged, marks],
    });
  }
  return [
    heatKey(name, scale),
    !q && path.length > 0 && h("span", h("i.sample-route"), "likeliest route"),
    wrong && h("span", h("i.sample-wrong"), `${number(wrong.length, 1)} wrong`),
  ];
}

function listing(layout, { actions, shown = actions, values, name, wrong }) {
  const mistakes = new Set(wrong || []);
  const states = [...actions.slice(0, MOST_LISTED).keys()];
  const columns = [
    { title: "State", cell: (state) => state },
    { title: "Action", cell: (state) => layout.action_names[shown[state]] ?? "–" },
    { title: name, cell: (state) => number(values[state]), numeric: true },
    wrong && {
      title: "Wrong",
      cell: (state) => mistakes.has(state) && h("i.sample-wrong", { title: "wrong" }),
    },
  ];
  const more = actions.length > MOST_LISTED && `These are the first ${MOST_LISTED} states.`;
  return [table(columns.filter(Boolean), states), h("p.note", more)];
}
