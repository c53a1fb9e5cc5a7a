// Values as shades, and their legend.

import { h } from "../base/dom.js";
import { number } from "../base/words.js";
import { css } from "./cells.js";

/** @typedef {{low: number, high: number}} Scale */

// The value sets the opacity, so the same colours suit both themes and can be read in grey.
const [FAINTEST, STRONGEST] = [
  [96, 205, 180, 0.04],
  [28, 134, 226, 0.8],
];
const SHADES = Array.from({ length: 48 }, (_, step) =>
  FAINTEST.map((from, channel) => from + ((STRONGEST[channel] - from) * step) / 47),
);

/**
 * @param {(number | null)[]} values
 * @returns {Scale} the range of those that are known
 */
export function scaleOf(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value === null) continue;
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  return { low, high };
}

/**
 * @param {{actions: number[]}} policy
 * @param {(number | null)[]} values one for each state
 * @returns {(number | null)[]} the same, with null where the agent never acts
 */
export const whereActing = ({ actions }, values) =>
  values.map((v, s) => (actions[s] < 0 ? null : v));

/**
 * @param {Scale} scale
 * @param {number | null} value one beyond the scale gets the shade of its end
 * @returns {import("./cells.js").Colour | undefined}
 */
export function shade({ low, high }, value) {
  if (value === null) return undefined;
  const share = high - low > 1e-9 * Math.abs(high) ? (value - low) / (high - low) : 0.3;
  return SHADES[Math.round(Math.min(1, Math.max(0, share)) * (SHADES.length - 1))];
}

/**
 * @param {string} name
 * @param {Scale} scale
 * @returns {HTMLElement | null}
 */
export function heatLegend(name, { low, high }) {
  if (low > high) return null;
  const ramp = h("i.ramp");
  ramp.style.backgroundImage = `linear-gradient(90deg, ${SHADES.map(css)})`;
  return h("span", h("b", name), number(low, 3), ramp, number(high, 3));
}
