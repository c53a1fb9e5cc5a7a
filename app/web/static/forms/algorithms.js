// Choosing one algorithm, or several, from groups of their kinds.

import { fill, h } from "../base/dom.js";
import { checkboxes, field, inOrder } from "./fields.js";

const GROUPS = {
  own: "This server's own learners",
  learner: "Control",
  prediction: "Prediction",
  "linear learner": "Control with features",
  "linear prediction": "Prediction with features",
  planner: "Planning",
  baseline: "Baseline",
};

/**
 * @typedef {Object} Picker
 * @property {HTMLElement} element
 * @property {() => string[]} names those that were chosen at first keep their order
 * @property {() => Object[]} read the algorithms that have these names
 */

/** A job may name a user's learner that the server no longer has. The server then says so. */
function withMissing(algorithms, chosen) {
  const missing = [...new Set(chosen)].filter(
    (name) => !algorithms.some((each) => each.name === name),
  );
  const about = {
    description: "This server does not have it.",
    digest: "none",
    parameters: [],
    metrics: [],
  };
  return [...algorithms, ...missing.map((name) => ({ name, title: name, ...about }))];
}

/** Only a user's own learner has a digest of its source. */
function grouped(algorithms) {
  const groupOf = ({ digest, kind, is_linear }) =>
    digest ? "own" : is_linear ? `linear ${kind}` : kind;
  return Object.entries(GROUPS)
    .map(([key, title]) => [title, algorithms.filter((each) => groupOf(each) === key)])
    .filter(([, members]) => members.length);
}

/**
 * @param {Object[]} known
 * @param {string[]} chosen
 * @param {string} [path] the field's
 * @returns {Picker}
 */
export function oneOf(known, [chosen], path = "algorithm") {
  const algorithms = withMissing(known, [chosen]);
  const option = ({ name, title }) =>
    h("option", { value: name, selected: name === chosen }, title);
  const groups = grouped(algorithms).map(([label, members]) =>
    h("optgroup", { label }, members.map(option)),
  );
  const control = h("select", groups);
  const read = () => algorithms.filter(({ name }) => name === control.value);
  const about = h("p.note", read()[0].description);
  control.addEventListener("change", () => fill(about, read()[0].description));
  const element = h("div", field(path, "Algorithm", control), about);
  return { element, read, names: () => [control.value] };
}

/**
 * @param {Object[]} known
 * @param {string[]} chosen
 * @param {string} path the field's
 * @param {boolean} open whether the long list is unfolded at first
 * @returns {Picker}
 */
export function severalOf(known, chosen, path, open) {
  const algorithms = withMissing(known, chosen);
  const groups = grouped(algorithms).map(([title, members]) =>
    checkboxes(
      null,
      title,
      members.map(({ name, title, description }) => [name, title, description]),
      chosen,
    ),
  );
  const names = () =>
    inOrder(
      groups.flatMap((group) => group.read()),
      chosen,
    );
  const read = () => algorithms.filter(({ name }) => names().includes(name));
  const summary = h("summary");
  const showChosen = () =>
    fill(
      summary,
      read()
        .map(({ title }) => title)
        .join(", ") || "Algorithms",
    );
  const ticks = h(
    "div.stack.tight",
    { oninput: showChosen },
    groups.map(({ element }) => element),
  );
  showChosen();
  return { element: h("details", { open, "data-field": path }, summary, ticks), names, read };
}
