// What is drawn over a grid: arrows, numbers, Q-values, mistakes, a route and the agent.

import { SMALL_CELLS } from "../data/catalogue.js";
import { svg } from "../base/dom.js";
import { brief } from "../base/words.js";
import { DIRECTIONS, UNIT, centre, css, hasMoves, placed, span, stamps } from "./cells.js";
import { shade } from "./heat.js";

const MOST_NUMBERED = 21;

/**
 * @param {Object} layout
 * @returns {boolean} whether numbers could be read in its cells
 */
export const hasRoom = (layout) => Boolean(layout.width) && span(layout) <= MOST_NUMBERED;

const directionOf = (layout, action) => DIRECTIONS[layout.action_names[action]];
const acting = (actions) => [...actions.keys()].filter((state) => actions[state] >= 0);

/**
 * @param {Object} layout
 * @returns {boolean} whether each of its actions can have one side of a cell
 */
export function hasQuarters(layout) {
  const sides = ["up", "down", "left", "right"];
  return hasRoom(layout) && layout.action_names.every((name) => sides.includes(name));
}

/** Path data for an arrow that starts `from` the centre of a cell. It ends at the centre again. */
function arrow([dx, dy], from, to, barb) {
  if (!dx && !dy)
    return `m${-barb} 0a${barb} ${barb} 0 1 0 ${2 * barb} 0a${barb} ${barb} 0 1 0 ${-2 * barb} 0m${barb} 0`;
  const [x, y] = [dx / Math.hypot(dx, dy), dy / Math.hypot(dx, dy)];
  const [a, b] = [(x + y) * barb, (y - x) * barb];
  const shaft = `m${x * from} ${y * from}l${x * (to - from)} ${y * (to - from)}`;
  return `${shaft}m${-a} ${-b}l${a} ${b}l${b} ${-a}m${-b - x * to} ${a - y * to}`;
}

/**
 * An arrow for each action. Where a cell has several, a likelier action has a longer one.
 * @param {Object} layout
 * @param {(state: number) => import("../data/exact.js").Choice[]} choices
 * @param {number} length
 * @param {string} [classes]
 * @returns {SVGElement | null}
 */
export function arrows(layout, choices, length, classes = "") {
  if (layout.height * layout.width > SMALL_CELLS || !hasMoves(layout)) return null;

  const isCrowded = layout.action_names.length > 5; // Arrows can then be only 45° apart.

  function shape(state) {
    const own = choices(state);
    if (own.length === 1)
      return arrow(directionOf(layout, own[0].action), -length / 2, length / 2, 0.36 * length);
    const most = Math.max(...own.map(({ probability = 1 }) => probability));
    const reach = Math.min(0.8 * length, 0.42 * UNIT);
    const parts = own.map(({ action, probability = 1 }) => {
      const size = reach * (0.3 + (0.7 * probability) / most);
      return arrow(directionOf(layout, action), 0, size, (isCrowded ? 0.15 : 0.27) * size);
    });
    return parts.join("");
  }

  const all = [...Array(layout.cells?.length ?? layout.height * layout.width).keys()];
  const states = all.filter((state) => choices(state).length);
  const drawn = stamps(`.arrows${classes}`, layout, states, shape);
  drawn.setAttribute("stroke-width", length / (isCrowded ? 12 : 8));
  return drawn;
}

/**
 * @param {Object} layout
 * @param {(number | null)[]} values
 * @param {(value: number) => string} [write]
 * @returns {SVGElement[]} each value, low in its cell
 */
export function numbers(layout, values, write = brief) {
  return placed(layout, [...values.keys()]).map((state) => {
    const [x, y] = centre(layout, state);
    return values[state] !== null && svg("text.value", { x, y: y + 29 }, write(values[state]));
  });
}

/**
 * @param {Object} layout
 * @param {Map<number, number>} visits by state
 * @returns {SVGElement[]} the counts above one, each in a corner of its cell
 */
export function visitCounts(layout, visits) {
  return placed(layout, [...visits.keys()]).map((state) => {
    const [[x, y], times] = [centre(layout, state), visits.get(state)];
    return times > 1 && svg("text.value", { x: x + 27, y: y + 31 }, `${times}×`);
  });
}

/**
 * Each cell as four triangles, one for each action.
 * @param {Object} layout
 * @param {import("./policy.js").Frame} frame
 * @param {import("./heat.js").Scale} scale
 * @returns {{shades: SVGElement[], labels: SVGElement[]}}
 */
export function quarters(layout, { actions, choices, q }, scale) {
  const [shades, labels, half] = [[], [], UNIT / 2];
  for (const state of placed(layout, acting(actions))) {
    const [x, y] = centre(layout, state);
    q[state].forEach((value, action) => {
      const [dx, dy] = directionOf(layout, action);
      const d = `M${x} ${y}l${(dx + dy) * half} ${(dy - dx) * half}l${-dy * UNIT} ${dx * UNIT}z`;
      if (value !== null) shades.push(svg("path.quarter", { d, fill: css(shade(scale, value)) }));
      const classes = choices(state).some((each) => each.action === action) ? ".best" : "";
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
  const points = placed(layout, states)
    .map((state) => centre(layout, state))
    .join(" ");
  return svg("polyline.route", { points, "stroke-width": Math.max(8, 0.7 * span(layout)) });
}

/**
 * A route as a disc behind each of its arrows. A line would strike through the numbers.
 * @param {Object} layout
 * @param {number[]} states
 * @returns {SVGElement}
 */
export function steppingStones(layout, states) {
  return stamps(".stones", layout, states, () => "m-23 0a23 23 0 1 0 46 0a23 23 0 1 0-46 0");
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
    const isHidden = state === null || !placed(layout, [state]).length;
    element.setAttribute("visibility", isHidden ? "hidden" : "visible");
    if (isHidden) return;
    const [x, y] = centre(layout, state);
    element.style.transform = `translate(${x}px, ${y}px)`;
  }
  return { element, moveTo };
}
