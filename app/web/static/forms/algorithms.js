// Choosing one algorithm, or several, from groups of their kinds.

import { fill, h } from "../base/dom.js";
import { checkboxes, field } from "./fields.js";

const GROUPS = {
  own: "This server's own learners",
  learner: "Control",
  prediction: "Prediction",
  planner: "Planning",
  baseline: "Baseline",
};

/** @typedef {{element: HTMLElement, read: () => Object[]}} Picker */

/** Only a user's own learner has a digest of its source. */
function grouped(algorithms) {
  const groupOf = ({ digest, kind }) => (digest ? "own" : kind);
  return Object.entries(GROUPS)
    .map(([key, title]) => [title, algorithms.filter((each) => groupOf(each) === key)])
    .filter(([, members]) => members.length);
}

/**
 * @param {Object[]} algorithms
 * @param {string[]} chosen
 * @returns {Picker}
 */
export function oneOf(algorithms, [chosen]) {
  const option = ({ name, title }) =>
    h("option", { value: name, selected: name === chosen }, title);
  const groups = grouped(algorithms).map(([label, members]) =>
    h("optgroup", { label }, members.map(option)),
  );
  const control = h("select", groups);
  const read = () => algorithms.filter(({ name }) => name === control.value);
  const about = h("p.note", read()[0].description);
  control.addEventListener("change", () => fill(about, read()[0].description));
  return { element: h("div", field("algorithm", "Algorithm", control), about), read };
}

/**
 * @param {Object[]} algorithms
 * @param {string[]} chosen
 * @returns {Picker}
 */
export function severalOf(algorithms, chosen) {
  const groups = grouped(algorithms).map(([title, members]) =>
    checkboxes(
      null,
      title,
      members.map(({ name, title, description }) => [name, title, description]),
      chosen,
    ),
  );
  return {
    element: h(
      "div.stack.tight",
      { "data-field": "algorithm" },
      groups.map(({ element }) => element),
    ),
    read: () =>
      algorithms.filter(({ name }) => groups.some((group) => group.read().includes(name))),
  };
}
