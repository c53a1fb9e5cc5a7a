// Actions as colours and text, where they are not moves and so cannot be arrows.

import { h, svg } from "../base/dom.js";
import { centre, patches, span } from "./cells.js";

const MOST_NAMED = 12;
const LONGEST_TEXT = 7;

function colourOf(hex) {
  const channel = (first) => parseInt(hex.slice(first, first + 2), 16);
  return [channel(1), channel(3), channel(5), 1];
}

/**
 * @param {import("../data/exact.js").Choice[]} choices
 * @returns {number[]} the actions that no other is likelier than
 */
function likeliest(choices) {
  const most = Math.max(...choices.map(({ probability = 1 }) => probability));
  return choices.filter(({ probability = 1 }) => probability === most).map(({ action }) => action);
}

/**
 * @param {import("./panel.js").Panel} panel
 * @param {(cell: number) => import("../data/exact.js").Choice[]} choices
 * @returns {{shades: SVGElement, labels: SVGElement[], hasTies: boolean}}
 */
export function actionCells(panel, choices) {
  const { action_marks: marks, marks_on_actions, tie_colour } = panel.layout.arrangement;
  const [colours, tie] = [marks.map(({ colour }) => colourOf(colour)), colourOf(tie_colour)];
  const cells = Array.from({ length: panel.height * panel.width }, (_, c) => likeliest(choices(c)));

  function label(actions, cell) {
    if (!actions.length) return null;
    const all = actions.map((action) => marks[action].text).join("/");
    const [text, [x, y]] = [all.length > LONGEST_TEXT ? "tie" : all, centre(panel, cell)];
    const size = Math.min(Math.max(24, 2.2 * span(panel)), 58, 165 / text.length);
    return svg("text.action", { x, y, "font-size": size }, text);
  }

  const shades = patches(panel, (c) => (cells[c].length > 1 ? tie : colours[cells[c][0]]));
  return {
    shades: svg("g.actions", shades),
    labels: marks_on_actions ? cells.map(label) : [],
    hasTies: cells.some((actions) => actions.length > 1),
  };
}

/**
 * @param {Object} layout
 * @param {boolean} hasTies
 * @returns {HTMLElement[]} the colours of all the actions or, if there are many, of some
 */
export function actionLegend({ arrangement: { action_marks: marks, tie_colour } }, hasTies) {
  const every = Math.ceil(marks.length / MOST_NAMED);
  const named = marks.filter((_, action) => action % every === 0);
  if (hasTies) named.push({ colour: tie_colour, label: "actions tie" });
  return named.map(({ colour, label }) => {
    const sample = h("i.sample-action");
    sample.style.background = colour;
    return h("span", sample, label);
  });
}
