// Numbers and names, as people read them.

const GREEK = { alpha: "α", epsilon: "ε", gamma: "γ", trace_decay: "λ", kappa: "κ", theta: "θ" };
const ROUNDING = 1e-13; // A smaller number is what rounding leaves of 0, or is as good as 0.

/**
 * A number to some significant digits, with a true minus sign, or a dash for null.
 * @param {number | null | undefined} value
 * @param {number} [digits]
 * @returns {string}
 */
export function number(value, digits = 4) {
  if (!Number.isFinite(value)) return "–";
  const size = Math.abs(value);
  if (size > 0 && size < ROUNDING) return "≈0";
  let text = String(Number(value.toPrecision(digits)));
  if (size >= 10 ** (digits - 1)) text = Math.round(value).toLocaleString("en");
  if (size >= 1e12 || (size > 0 && size < 1e-4)) text = value.toExponential(1);
  return text.replaceAll("-", "−");
}

/**
 * A number in about five characters, to fit in a cell.
 * @param {number | null} value
 * @returns {string}
 */
export function brief(value) {
  if (!Number.isFinite(value)) return "";
  const size = Math.abs(value);
  if (size < 0.0005) return value === 0 ? "0" : "≈0";
  let text = value.toFixed(size >= 100 ? 0 : size >= 10 ? 1 : 2);
  if (size < 0.01) text = value.toFixed(3).replace("0.", ".");
  if (size >= 1e5) text = value.toExponential(1).replace("+", "");
  return text.replace("-", "−");
}

/**
 * @param {number | null} share
 * @returns {string} never "100%" for a share that is clearly less than 1
 */
export function percent(share) {
  if (!Number.isFinite(share)) return "–";
  return share >= 0.9995 && share < 1 - 1e-9 ? ">99.9%" : `${number(100 * share, 3)}%`;
}

/**
 * @param {number} value one that somebody chose, such as a discount
 * @returns {string} all of its digits
 */
export const exactly = (value) => String(value).replaceAll("-", "−");

/**
 * @param {number} amount
 * @param {string} noun
 * @returns {string} such as "1 run" or "2,000 runs"
 */
export const count = (amount, noun) => `${number(amount, 1)} ${noun}${amount === 1 ? "" : "s"}`;

/**
 * @param {string} name a field of the API
 * @returns {string} its letter in the textbook, or else its name
 */
export const symbolOf = (name) => GREEK[name] ?? name;

/**
 * @param {Object} axis of a layout's `state_map`
 * @param {number} state
 * @returns {number} the state's position along it, or −1 if the state is not drawn
 */
export function positionOf({ positions, stride, count }, state) {
  const step = Math.floor(state / stride);
  return positions ? positions[step % positions.length] : step % count;
}

/**
 * @param {Object} axis
 * @param {number} position
 * @returns {string}
 */
export const labelOf = ({ labels }, position) => labels?.[position] ?? String(position);

/**
 * @param {Object} axis
 * @param {number} position
 * @returns {string} such as "row 3"
 */
export const phraseOf = (axis, position) =>
  [axis.name, labelOf(axis, position)].filter(Boolean).join(" ");

/**
 * @param {Object} layout
 * @param {number} state
 * @returns {string} such as "row 0, column 3, key taken, t 4"
 */
export const stateName = ({ state_map }, state) =>
  state_map.name_parts.map((axis) => phraseOf(axis, positionOf(axis, state))).join(", ");

/**
 * @param {Object} layout
 * @param {number} state
 * @returns {string} its name as it reads inside a sentence. A grid's cell is "(row, column)"
 */
export function place(layout, state) {
  const { name_parts: parts } = layout.state_map;
  if (!layout.grid)
    return layout.state_names || parts.length > 1
      ? `“${stateName(layout, state)}”`
      : stateName(layout, state);
  const [row, column] = parts.map((axis) => positionOf(axis, state));
  const rest = parts.slice(2).map((axis) => phraseOf(axis, positionOf(axis, state)));
  return `(${[row, column, ...rest].join(", ")})`;
}

/**
 * @param {Object} layout
 * @returns {string}
 */
export const titleOf = (layout) => layout.name ?? "Unnamed world";

/**
 * @param {Object} layout
 * @returns {string}
 */
export function sizeOf({ height, width, n_states = height * width, n_actions, cells }) {
  const isGrid = width && !cells && n_states === height * width;
  return isGrid
    ? `${height} × ${width}`
    : `${count(n_states, "state")}, ${count(n_actions, "action")}`;
}

/**
 * @param {string} text
 * @returns {string}
 */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/**
 * @param {string} moment in ISO 8601
 * @returns {string}
 */
export function when(moment) {
  return new Date(moment).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}
