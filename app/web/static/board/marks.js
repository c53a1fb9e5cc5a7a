// What is drawn over a grid: arrows, numbers, Q-values, mistakes, a route and the agent.

import { SMALL_CELLS } from "../base/catalogue.js";
import { svg } from "../base/dom.js";
import { brief } from "../base/words.js";
import { DIRECTIONS, UNIT, centre, css, span, stamps } from "./cells.js";
import { shade } from "./heat.js";

const MOST_NUMBERED = 21;

/**
 * @param {Object} layout
 * @returns {boolean} whether numbers could be read in its cells
 */
export const hasRoom = (layout) => layout.width !== null && span(layout) <= MOST_NUMBERED;

const directionOf = (layout, action) => DIRECTIONS[layout.action_names[action]];
const acting = (actions) => [...actions.keys()].filter((state) => actions[state] >= 0);

/**
 * @param {Object} layout
 * @param {number[]} actions -1 for no arrow
 * @param {number} length
 * @param {string} [classes]
 * @returns {SVGElement | null}
 */
export function arrows(layout, actions, length, classes = "") {
  if (actions.length > SMALL_CELLS) return null;
  const barb = 0.36 * length;
  const shapes = layout.action_names.map((_, action) => {
    const [x, y] = directionOf(layout, action);
    const shaft = `m${(-x * length) / 2} ${(-y * length) / 2}l${x * length} ${y * length}`;
    const [a, b] = [(x + y) * barb, (y - x) * barb];
    return `${shaft}m${-a} ${-b}l${a} ${b}l${b} ${-a}`;
  });
  const drawn = stamps(`.arrows${classes}`, layout, acting(actions), (s) => shapes[actions[s]]);
  drawn.setAttribute("stroke-width", length / 7);
  return drawn;
}

/**
 * @param {Object} layout
 * @param {(number | null)[]} values
 * @returns {SVGElement[]} each value, low in its cell
 */
export function numbers(layout, values) {
  return values.map((value, state) => {
    const [x, y] = centre(layout, state);
    return value !== null && svg("text.value", { x, y: y + 29 }, brief(value));
  });
}

/**
 * @param {Object} layout
 * @param {Map<number, number>} visits by state
 * @returns {SVGElement[]} the counts above one, each in a corner of its cell
 */
export function tallies(layout, visits) {
  return [...visits].map(([state, times]) => {
    const [x, y] = centre(layout, state);
    return times > 1 && svg("text.value", { x: x + 27, y: y + 31 }, `${times}×`);
  });
}

/**
 * Each cell as four triangles, one for each action.
 * @param {Object} layout
 * @param {{actions: number[], shown: number[], q: number[][]}} frame `shown` are the decided actions
 * @param {import("./heat.js").Scale} scale
 * @returns {{shades: SVGElement[], labels: SVGElement[]}}
 */
export function quarters(layout, { actions, shown, q }, scale) {
  const [shades, labels, half] = [[], [], UNIT / 2];
  for (const state of acting(actions)) {
    const [x, y] = centre(layout, state);
    q[state].forEach((value, action) => {
      const [dx, dy] = directionOf(layout, action);
      const d = `M${x} ${y}l${(dx + dy) * half} ${(dy - dx) * half}l${-dy * UNIT} ${dx * UNIT}z`;
      if (value !== null) shades.push(svg("path.quarter", { d, fill: css(shade(scale, value)) }));
      const classes = action === shown[state] ? ".best" : "";
      labels.push(svg(`text.q${classes}`, { x: x + 31 * dx, y: y + 33 * dy }, brief(value)));
    });
  }
  return { shades, labels };
}

/**
 * @param {Object} layout
 * @param {number[]} states
 * @returns {SVGElement} a flag in a corner of each cell
 */
export function flags(layout, states) {
  const side = hasRoom(layout) ? 24 : 70;
  return stamps(".wrong", layout, states, () => `m50-50v${side}l${-side} ${-side}z`);
}

/**
 * @param {Object} layout
 * @param {number[]} states
 * @returns {SVGElement}
 */
export function route(layout, states) {
  const points = states.map((state) => centre(layout, state)).join(" ");
  return svg("polyline.route", { points, "stroke-width": Math.max(8, 0.7 * span(layout)) });
}

/**
 * A route as a disc behind each of its arrows. A line would strike through the numbers.
 * @param {Object} layout
 * @param {number[]} states
 * @returns {SVGElement}
 */
export function steppingStones(layout, states) {
  return stamps(
    ".stones",
    layout,
    states.slice(0, -1),
    () => "m-23 0a23 23 0 1 0 46 0a23 23 0 1 0-46 0",
  );
}

/**
 * @param {Object} layout
 * @returns {{element: SVGElement, moveTo: (state: number | null) => void}}
 */
export function agent(layout) {
  const element = svg("circle.agent", {
    r: Math.max(19, 1.8 * span(layout)),
    visibility: "hidden",
  });
  function moveTo(state) {
    element.setAttribute("visibility", state === null ? "hidden" : "visible");
    if (state === null) return;
    const [x, y] = centre(layout, state);
    element.style.transform = `translate(${x}px, ${y}px)`;
  }
  return { element, moveTo };
}
