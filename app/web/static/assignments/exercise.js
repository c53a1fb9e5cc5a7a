// The fields that say what students are to do, and on which world. The preview needs only these.

import { h } from "../base/dom.js";
import { titleOf } from "../base/words.js";
import { field, numberField, select } from "../forms/fields.js";
import { KINDS } from "./terms.js";

const PREFIX = "family:"; // No layout's id has a colon.

/** For each family: its title, the number that sets its size, and the kinds that suit it. */
const FAMILIES = {
  maze: ["Mazes", "size", ["policy", "values"]],
  obstacles: ["Grids with obstacles", "size", ["policy", "values"]],
  bandit: ["Bandits", "arms", ["regret"]],
  garnet: ["Random MDPs", "states", ["policy", "values", "regret"]],
  deep_sea: ["Deep seas", "size", ["policy", "regret"]],
};
const SIZE_LABELS = { size: "Rows and columns", arms: "Arms", states: "States" };
const TARGETS = [
  ["random", "the random policy"],
  ["optimal", "the optimal policy"],
];

/**
 * @typedef {Object} Exercise
 * @property {HTMLElement[]} elements
 * @property {() => Object} read the fields, as the API takes them
 * @property {() => string} kind
 * @property {() => string | null} layout the chosen layout's id, or null for a new family
 * @property {() => void} adapt shows only what fits the chosen kind and world
 */

/**
 * @param {Object} schemas
 * @param {Object[]} layouts
 * @param {string} [chosen] a layout's id
 * @returns {Exercise}
 */
export function exerciseFields(schemas, layouts, chosen) {
  const option = (value, label) => h("option", { value, selected: value === chosen }, label);
  const families = Object.entries(FAMILIES).map(([name, [title]]) => option(PREFIX + name, title));
  const stored = layouts.map((each) => option(each.id, titleOf(each)));
  const world = h(
    "select",
    h("optgroup", { label: "A world of their own for each student" }, families),
    h("optgroup", { label: "A stored world or family" }, stored),
  );
  const [kind, target] = [select(Object.entries(KINDS), "policy"), select(TARGETS, "random")];
  const targetField = field("target_policy", "Policy to follow", target);
  const size = numberField("family", "Size", { type: "integer", minimum: 1 });
  const rounds = numberField("rounds", "Rounds, each in a new world", schemas.rounds);
  const familyOf = ({ value }) => (value.startsWith(PREFIX) ? value.slice(PREFIX.length) : null);

  function adapt() {
    for (const each of families) each.disabled = !FAMILIES[familyOf(each)][2].includes(kind.value);
    // The world that was chosen may also have been deleted.
    if (!world.value || world.selectedOptions[0].disabled)
      world.value = families.find(({ disabled }) => !disabled).value;
    const family = FAMILIES[familyOf(world)];
    size.element.hidden = !family;
    if (family) size.element.querySelector("span").textContent = SIZE_LABELS[family[1]];
    targetField.hidden = kind.value !== "values";
    rounds.element.hidden = kind.value !== "regret";
  }

  function read() {
    const family = familyOf(world);
    return {
      kind: kind.value,
      layout: family ? null : world.value,
      family: family && { kind: family, [FAMILIES[family][1]]: size.read() },
      target_policy: targetField.hidden ? null : target.value,
      rounds: rounds.element.hidden ? null : rounds.read(),
    };
  }

  return {
    elements: [
      field("kind", "What students do", kind),
      field("layout", "World", world),
      size.element,
      targetField,
      rounds.element,
    ],
    read,
    kind: () => kind.value,
    layout: () => (familyOf(world) ? null : world.value),
    adapt,
  };
}
