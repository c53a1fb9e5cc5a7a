// A policy, shown on its grid with a legend or, for a table that has no cells, as charts.

import { fill, h } from "../base/dom.js";
import { capitalised, number } from "../base/words.js";
import { exitsOf } from "../data/catalogue.js";
import { choicesOf } from "../data/exact.js";
import { actionLegend, actionPatches } from "./actions.js";
import { Board } from "./board.js";
import { hasMoves, patches } from "./cells.js";
import { heatLegend, scaleOf, shade, whereActing } from "./heat.js";
import { arrows, flags, hasRoom, numbers, quarters, route, steppingStones } from "./overlays.js";
import { statesFigure } from "./states.js";

/**
 * @typedef {Object} Frame
 * @property {number[]} actions
 * @property {(number | null)[]} values what to shade by
 * @property {string} name what those values are
 * @property {(state: number) => import("../data/exact.js").Choice[]} choices the actions to draw
 * @property {Object} [layout] the one to draw on, if the world has changed
 * @property {{name: string, values: (number | null)[]}[]} [references] to compare a prediction with
 * @property {(value: number) => string} [write] how to write a value in its cell
 * @property {number[]} [path]
 * @property {string} [pathName]
 * @property {number[] | false} [wrong]
 * @property {number[][]} [q] to draw four values in each cell
 * @property {import("./heat.js").Scale} [scale] by default, the range of the values
 */

/**
 * @typedef {Object} Figure
 * @property {HTMLElement} element
 * @property {Board | null} board
 * @property {(frame: Frame) => void} show
 * @property {(onPoint: (state: number) => void) => void} point lets cells be pointed at
 * @property {() => void} clear
 */

/**
 * @param {Object} layout
 * @param {AbortSignal} signal
 * @returns {Figure}
 */
export function policyFigure(layout, signal) {
  if (!layout.width) return statesFigure(layout, signal);
  const [board, legend] = [new Board(layout), h("figcaption.legend")];
  const coloured = !hasMoves(layout) && layout.n_actions > 1 && new Board(layout);

  function clear() {
    board.draw({ heat: null, overlays: null });
    if (coloured) coloured.draw({ heat: null });
    fill(legend);
  }

  function show(frame) {
    if (frame.layout && frame.layout !== board.layout) board.setLayout(frame.layout);
    fill(legend, draw(board, frame));
    if (coloured) coloured.draw({ heat: actionPatches(layout, frame.choices) });
  }

  const values = h("figure", board.element, legend);
  const actions =
    coloured && h("figure", coloured.element, h("figcaption.legend", actionLegend(layout)));
  const element = actions ? h("div.pair", values, actions) : values;
  const point = (onPoint) => [board, coloured].forEach((each) => each && each.point(onPoint));
  return { element, board, point, show, clear };
}

/**
 * @param {Object} policy a policy view
 * @param {string} name what to call its values
 * @returns {Frame} its exact values and all its actions. A stochastic policy has no one route
 */
export function exactFrame(policy, name) {
  const { actions, values, probabilities, path_name: pathName } = policy;
  const path = probabilities ? [] : policy.path;
  return { actions, values, name, choices: choicesOf(policy), path, pathName };
}

/**
 * @param {Object} policy a job's or a session's
 * @returns {Frame} what its picture shows, as the server describes it in `drawing`
 */
export function learnedFrame(policy) {
  const { name, low, high, path, references, undecided_states, marked_states } = policy.drawing;
  const [frame, undecided] = [exactFrame(policy, capitalised(name)), new Set(undecided_states)];
  return {
    ...frame,
    values: policy.estimates ?? policy.values,
    choices: (state) => (undecided.has(state) ? [] : frame.choices(state)),
    scale: low === null ? undefined : { low, high },
    wrong: marked_states.length > 0 && marked_states,
    path,
    references,
  };
}

/** Draws a frame, and returns the entries of its legend. */
function draw(board, { name, wrong, q, ...frame }) {
  const { layout } = board;
  const path = (hasMoves(layout) && frame.path) || [];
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
          numbers(layout, values, frame.write),
        ]
      : [route(layout, path), arrows(layout, choices, 62, ".fine")];
    board.draw({
      heat: patches(layout, (state) => shade(scale, values[state])),
      overlays: [flagged, overlays],
    });
  }
  return [
    heatLegend(name, scale),
    !q && path.length > 0 && h("span", h("i.sample-route"), frame.pathName),
    wrong && h("span", h("i.sample-wrong"), `${number(wrong.length, 1)} wrong`),
  ];
}
