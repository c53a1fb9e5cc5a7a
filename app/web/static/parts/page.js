// The pieces that every view is laid out with.

import { h } from "../base/dom.js";

/** @typedef {import("../base/dom.js").Child} Child */

/**
 * @param {Child} title
 * @param {Child} [about]
 * @param {...Child} actions
 * @returns {HTMLElement}
 */
export function heading(title, about, ...actions) {
  return h("header.heading", h("div", h("h1", title), h("p", about)), h("div.row", actions));
}

/**
 * @param {Child} top
 * @param {Child} stage the wide column
 * @param {Child} side
 * @returns {HTMLElement}
 */
export function workspace(top, stage, side) {
  return h("div", top, h("div.workspace", h("div.stack", stage), h("div.stack.side", side)));
}

/**
 * @param {string | null} title
 * @param {...Child} content
 * @returns {HTMLElement}
 */
export const card = (title, ...content) => h("section.card", title && h("h2", title), content);

/**
 * @param {Object<string, Child>} values by their names. One that is `false` is left out
 * @returns {HTMLElement}
 */
export function statistics(values) {
  const entries = Object.entries(values).map(
    ([name, value]) => value !== false && h("div", h("dt", name), h("dd", value)),
  );
  return h("dl.statistics", entries);
}

/**
 * @param {string[]} sentences the server's, in which `backticks` mark a field's name
 * @returns {HTMLElement[]}
 */
export const notes = (sentences) => sentences.map((sentence) => h("p.note", withCode(sentence)));

/**
 * @param {string} sentence
 * @returns {Child}
 */
export const withCode = (sentence) =>
  sentence.split("`").map((part, i) => (i % 2 ? h("code", part) : part));

/**
 * Buttons of which one is pressed.
 * @param {string} label
 * @param {Object<string, Child>} choices each one's label, by its value
 * @param {string} chosen
 * @param {(value: string) => void} onChoose
 * @returns {HTMLElement}
 */
export function switcher(label, choices, chosen, onChoose) {
  const buttons = Object.entries(choices).map(([value, text]) => {
    function onclick({ currentTarget }) {
      for (const each of buttons) each.ariaPressed = String(each === currentTarget);
      onChoose(value);
    }
    return h("button", { type: "button", "aria-pressed": String(value === chosen), onclick }, text);
  });
  return h("div.switcher", { role: "group", "aria-label": label }, buttons);
}
