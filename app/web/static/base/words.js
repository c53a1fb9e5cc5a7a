// Numbers and names, as people read them.

const GREEK = { alpha: "α", epsilon: "ε", gamma: "γ", trace_decay: "λ", theta: "θ" };

/**
 * A number to some significant digits, with a true minus sign, or a dash for null.
 * @param {number | null | undefined} value
 * @param {number} [digits]
 * @returns {string}
 */
export function number(value, digits = 4) {
  if (!Number.isFinite(value)) return "–";
  const size = Math.abs(value);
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
  if (size >= 1e4) text = value.toExponential(0).replace("+", "");
  return text.replace("-", "−");
}

/**
 * @param {number | null} share
 * @returns {string}
 */
export const percent = (share) => (Number.isFinite(share) ? `${number(100 * share, 3)}%` : "–");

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
 * @param {unknown} value a parameter's: a number, a word or a schedule
 * @returns {string}
 */
export function setting(value) {
  if (typeof value !== "object") return typeof value === "number" ? number(value) : String(value);
  const kind = value.kind === "exponential" ? " exponential" : "";
  const share = value.fraction < 1 ? ` over ${percent(value.fraction)}` : "";
  return `${number(value.start)} → ${number(value.end)}${kind}${share}`;
}

/**
 * @param {{width: number | null}} layout
 * @param {number} state
 * @returns {string} its cell as "(row, column)", or its number where there is no grid
 */
export function place({ width }, state) {
  return width ? `(${Math.floor(state / width)}, ${state % width})` : `state ${state}`;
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
export function sizeOf({ height, width, n_states, n_actions }) {
  return width
    ? `${height} × ${width}`
    : `${count(n_states, "state")}, ${count(n_actions, "action")}`;
}

/**
 * @param {string} moment in ISO 8601
 * @returns {string}
 */
export function when(moment) {
  return new Date(moment).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}
