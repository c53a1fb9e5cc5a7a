// What is drawn over a grid: arrows, numbers, Q-values, mistakes, a route and the agent.

import { SMALL_CELLS } from "../data/catalogue.js";
import { svg } from "../base/dom.js";
import { brief } from "../base/words.js";
import { DIRECTIONS, UNIT, centre, css, hasMoves, span, stamps } from "./cells.js";
import { shade } from "./heat.js";

/** @typedef {import("./panel.js").Panel} Panel */

const MOST_NUMBERED = 21;
const MOST_FLAGGED = 100;

/**
 * @param {Panel} panel
 * @returns {boolean} whether numbers could be read in its cells
 */
export const hasRoom = (panel) => span(panel) <= MOST_NUMBERED;

const directionOf = (panel, action) => DIRECTIONS[panel.layout.action_names[action]];
const acting = (actions) => [...actions.keys()].filter((cell) => actions[cell] >= 0);

/**
 * @param {Object} layout
 * @returns {boolean} whether each of its actions can have one side of a cell
 */
export function hasQuarters({ arrangement, state_map: { rows, columns }, action_names }) {
  const sides = ["up", "down", "left", "right"];
  return (
    hasMoves({ arrangement }) &&
    hasRoom({ height: rows?.count ?? 1, width: columns.count }) &&
    action_names.every((name) => sides.includes(name))
  );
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
 * @param {Panel} panel
 * @param {(cell: number) => import("../data/exact.js").Choice[]} choices
 * @param {number} length
 * @param {string} [classes]
 * @returns {SVGElement | null}
 */
export function arrows(panel, choices, length, classes = "") {
  if (panel.height * panel.width > SMALL_CELLS || !hasMoves(panel.layout)) return null;

  const isCrowded = panel.layout.action_names.length > 5; // Arrows can then be only 45° apart.

  function shape(cell) {
    const own = choices(cell);
    if (own.length === 1)
      return arrow(directionOf(panel, own[0].action), -length / 2, length / 2, 0.36 * length);
    const most = Math.max(...own.map(({ probability = 1 }) => probability));
    const reach = Math.min(0.8 * length, 0.42 * UNIT);
    const parts = own.map(({ action, probability = 1 }) => {
      const size = reach * (0.3 + (0.7 * probability) / most);
      return arrow(directionOf(panel, action), 0, size, (isCrowded ? 0.15 : 0.27) * size);
    });
    return parts.join("");
  }

  const all = [...Array(panel.height * panel.width).keys()];
  const cells = all.filter((cell) => choices(cell).length);
  const drawn = stamps(`.arrows${classes}`, panel, cells, shape);
  drawn.setAttribute("stroke-width", length / (isCrowded ? 12 : 8));
  return drawn;
}

/**
 * @param {Panel} panel
 * @param {(number | null)[]} values
 * @param {(value: number) => string} [write]
 * @returns {SVGElement[]} each value, low in its cell unless it has the cell to itself
 */
export function numbers(panel, values, write = brief) {
  const [hasArrows, { shows_route }] = [hasMoves(panel.layout), panel.layout.arrangement];
  const [classes, down] = [hasArrows ? ".value" : ".lone-value", shows_route ? 29 : 0];
  return [...values.keys()].map((cell) => {
    const [x, y] = centre(panel, cell);
    return values[cell] !== null && svg(`text${classes}`, { x, y: y + down }, write(values[cell]));
  });
}

/**
 * @param {Panel} panel
 * @param {Map<number, number>} visits by cell
 * @returns {SVGElement[]} the counts above one, each in a corner of its cell
 */
export function visitCounts(panel, visits) {
  return [...visits.keys()].map((cell) => {
    const [[x, y], times] = [centre(panel, cell), visits.get(cell)];
    return times > 1 && svg("text.value", { x: x + 27, y: y + 31 }, `${times}×`);
  });
}

/**
 * Each cell as four triangles, one for each action.
 * @param {Panel} panel
 * @param {import("./policy.js").Frame} frame
 * @param {import("./heat.js").Scale} scale
 * @returns {{shades: SVGElement[], labels: SVGElement[]}}
 */
export function quarters(panel, { actions, choices, q }, scale) {
  const [shades, labels, half] = [[], [], UNIT / 2];
  for (const cell of acting(actions)) {
    const [x, y] = centre(panel, cell);
    q[cell].forEach((value, action) => {
      const [dx, dy] = directionOf(panel, action);
      const d = `M${x} ${y}l${(dx + dy) * half} ${(dy - dx) * half}l${-dy * UNIT} ${dx * UNIT}z`;
      if (value !== null) shades.push(svg("path.quarter", { d, fill: css(shade(scale, value)) }));
      const classes = choices(cell).some((each) => each.action === action) ? ".best" : "";
      labels.push(svg(`text.q${classes}`, { x: x + 31 * dx, y: y + 33 * dy }, brief(value)));
    });
  }
  return { shades, labels };
}

/**
 * @param {Panel} panel
 * @param {number[]} cells
 * @returns {SVGElement} a flag in a corner of each cell. It fills a cell that is too small for that
 */
export function flags(panel, cells) {
  if (span(panel) > MOST_FLAGGED)
    return stamps(".wrong", panel, cells, () => "m-50-50h100v100h-100z");
  const side = hasRoom(panel) ? 24 : 70;
  return stamps(".wrong", panel, cells, () => `m50-50v${side}l${-side} ${-side}z`);
}

/**
 * @param {Panel} panel
 * @param {number[]} cells
 * @returns {SVGElement}
 */
export function route(panel, cells) {
  const points = cells.map((cell) => centre(panel, cell)).join(" ");
  return svg("polyline.route", { points, "stroke-width": Math.max(8, 0.7 * span(panel)) });
}

/**
 * A route as a disc behind each of its arrows. A line would strike through the numbers.
 * @param {Panel} panel
 * @param {number[]} cells
 * @returns {SVGElement}
 */
export function steppingStones(panel, cells) {
  return stamps(".stones", panel, cells, () => "m-23 0a23 23 0 1 0 46 0a23 23 0 1 0-46 0");
}

/**
 * @param {Panel} panel
 * @returns {{element: SVGElement, moveTo: (cell?: number) => void}}
 */
export function agent(panel) {
  const element = svg("circle.agent", {
    r: Math.max(panel.layout.grid ? 19 : 50, 1.8 * span(panel)),
    visibility: "hidden",
  });
  function moveTo(cell) {
    const isHidden = cell === undefined;
    element.setAttribute("visibility", isHidden ? "hidden" : "visible");
    if (isHidden) return;
    const [x, y] = centre(panel, cell);
    element.style.transform = `translate(${x}px, ${y}px)`;
  }
  return { element, moveTo };
}
