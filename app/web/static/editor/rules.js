// The boxes for the rules of a grid, a table or a family. The API gives defaults and bounds.

import { h } from "../base/dom.js";
import { capitalised, count, exactly, stateName } from "../base/words.js";
import { PAD, glyphOf } from "../board/cells.js";
import { SMALL_CELLS } from "../data/catalogue.js";
import { checkboxes, field, numberField, parsedField, select } from "../forms/fields.js";
import { Unreadable, readNumber } from "../forms/numbers.js";
import { resized } from "./draft.js";
import { stateBox } from "./state-box.js";

const LABELS = {
  step_reward: "Step reward",
  bump_reward: "Bump reward",
  slip: "Slip",
  gust: "Gust",
  gamma: "Discount γ",
  max_steps: "Step cap",
  horizon: "Horizon",
  reward_noise: "Reward noise",
};
const PLACEHOLDERS = { bump_reward: "as a step", horizon: "none", reward_noise: "none" };
const OF_MOVES = ["step_reward", "bump_reward", "slip"];
const OF_EPISODES = ["gamma", "max_steps", "horizon", "reward_noise"];
const TILE_REWARDS = {
  replace: "replace the step reward",
  add: "add to the step reward",
  exit: "are paid on exit, by any move",
};

/**
 * @typedef {Object} Rules what the boxes of each kind of draft are made with
 * @property {import("./draft.js").Draft} draft
 * @property {Object} schemas
 * @property {Function} add connects a box, as a connector does, and returns its element
 * @property {(names: string[]) => HTMLElement[]} numbers boxes for these fields of the layout
 */

/**
 * @param {import("./draft.js").Draft} draft
 * @param {Object} options
 * @param {Object} options.layout the stored one
 * @param {Object} options.schemas
 * @param {ReturnType<import("./boxes.js").connector>} options.connect
 * @param {() => void} options.rebuild makes the boxes again
 * @returns {{elements: HTMLElement[], boxes: import("../forms/fields.js").Box[],
 *   showDefaults: (layout: Object) => void}} an empty box then shows what it stands for
 */
export function ruleBoxes(draft, { layout, schemas, connect, rebuild }) {
  const [boxes, controls] = [[], {}];

  function add(box, change = (value) => ({ [box.element.dataset.field]: value ?? null }), typed) {
    boxes.push(connect(box, change, typed));
    controls[box.element.dataset.field] = box.control;
    return box.element;
  }

  function numberBox(name) {
    const options = name in PLACEHOLDERS ? { placeholder: PLACEHOLDERS[name] } : {};
    const text = draft.fields[name];
    return add(numberField(name, LABELS[name], schemas.layout[name], { text, ...options }));
  }

  function showDefaults({ gamma, max_steps, reward_noise }) {
    for (const [name, value] of Object.entries({ gamma, max_steps, reward_noise })) {
      if (controls[name].value) continue;
      controls[name].placeholder = value || name === "gamma" ? exactly(value) : "none";
    }
  }

  const rules = { draft, schemas, add, numbers: (names) => names.map(numberBox) };
  const name = parsedField("name", "Name", (text) => text.trim() || null, {
    text: draft.fields.name,
  });
  const own = {
    grid: () => gridBoxes(rules),
    table: () => tableBoxes(rules, layout),
    family: () => familyBoxes(rules, rebuild),
  };
  return { elements: [add(name), own[draft.kind]()], boxes, showDefaults };
}

/** @param {Rules} rules */
function tableBoxes({ add, numbers }, layout) {
  const starts = [...layout.start.keys()].filter((state) => layout.start[state] > 0);
  const usual =
    starts.length > 1 ? `one of ${count(starts.length, "state")}` : stateName(layout, starts[0]);
  const start = stateBox("start", "Start", layout, layout.start.length, usual);
  const only = (state) => layout.start.map((_, each) => Number(each === state));
  return [
    add(start, (state) => ({ start: state === undefined ? null : only(state) })),
    h("div.fields", numbers(OF_EPISODES)),
  ];
}

/** @param {Rules} rules */
function familyBoxes({ draft, schemas: { families }, add, numbers }, rebuild) {
  const { family } = draft.fields;
  const choiceBox = (name, label, options, chosen, read, hint) => {
    const control = select(options, chosen);
    return { element: field(name, label, control, hint), control, read: () => read(control.value) };
  };

  function ownBox([name, schema]) {
    const [path, label] = [`family.${name}`, capitalised(name)];
    const answers = [
      ["", "no"],
      ["yes", "yes"],
    ];
    const box =
      schema.type === "boolean"
        ? choiceBox(path, label, answers, family[name] ? "yes" : "", Boolean, schema.description)
        : numberField(path, label, schema, { text: family[name] });
    return add(box, (value, before) => ({ family: { ...before.family, [name]: value } }));
  }

  // Another kind has other numbers and rules, so only the name is kept.
  const { fields, about, is_grid } = families[family.kind];
  const kinds = Object.keys(families).map((kind) => [kind, kind.replace("_", " ")]);
  const kind = choiceBox("family.kind", "Kind", kinds, family.kind, String);
  const paths = [...Object.keys(LABELS), ...Object.keys(fields).map((name) => `family.${name}`)];
  const restart = (kind, before) => ({
    ...Object.fromEntries(Object.keys(before).map((name) => [name, null])),
    name: before.name,
    family: { kind },
  });
  const element = add(kind, restart, Object.fromEntries(paths.map((path) => [path, undefined])));
  kind.control.addEventListener("input", rebuild);
  return [
    element,
    h("p.note", about),
    h("div.fields", Object.entries(fields).map(ownBox)),
    h("div.fields", numbers([...(is_grid ? OF_MOVES : []), ...OF_EPISODES])),
  ];
}

/** @param {Rules} rules */
function gridBoxes({ draft, schemas: { layout: schemas, max_preview_cells }, add, numbers }) {
  /** The grid is resized from what it was before the typing began, so "1" of "12" cuts nothing. */
  function sideBox(side, label, otherSide) {
    const schema = {
      type: "integer",
      minimum: 1,
      get maximum() {
        return Math.floor(Math.min(SMALL_CELLS, max_preview_cells) / draft.terrain[otherSide]);
      },
    };
    const box = numberField(side, label, schema, { text: draft.terrain[side], required: true });
    const element = add(box, (length, before) => resized(before, { [side]: length }), {
      wind: undefined,
    });
    box.control.addEventListener("input", () => (wind.control.value = windText()));
    return element;
  }

  const windText = () => draft.fields.wind?.join(" ") ?? "";
  const readWind = (text) =>
    text.match(/[^\s,]+/g)?.map((push) => readNumber(push, schemas.wind.items));
  const wind = parsedField("wind", "Wind: upward push, by column", readWind, {
    text: windText(),
    placeholder: "such as 0 1 1 0",
  });
  const rule = select(
    schemas.tile_reward.enum.map((value) => [value, TILE_REWARDS[value] ?? value]),
    draft.fields.tile_reward ?? schemas.tile_reward.default,
  );
  return [
    h(
      "div.fields",
      sideBox("height", "Rows", "width"),
      sideBox("width", "Columns", "height"),
      numbers([...OF_MOVES, ...OF_EPISODES]),
    ),
    add(movesBox(draft.fields.action_names)),
    add(wind),
    h("div.fields", numbers(["gust"])),
    add({
      element: field("tile_reward", "Rewards of tiles", rule),
      control: rule,
      read: () => rule.value,
    }),
  ];
}

/** The ticks write a list into a hidden box, which the draft keeps like any typed text. */
function movesBox(moves) {
  function parse(text) {
    if (!text.includes(" ")) throw new Unreadable("Choose at least two moves.");
    return text.split(" ");
  }

  const box = parsedField("action_names", "", parse, { text: moves.join(" ") });
  const choices = PAD.map((move) => [
    move,
    h("span", { role: "img", "aria-label": move }, glyphOf(move)),
    move,
  ]);
  const ticks = checkboxes(null, "Moves", choices, moves);
  const { control } = box;
  control.addEventListener("input", () => {
    for (const tick of ticks.element.querySelectorAll("input"))
      tick.checked = control.value.split(" ").includes(tick.value);
  });
  ticks.element.addEventListener("input", () => {
    // The moves that the world had keep their order, and so their numbers where possible.
    const ticked = [...new Set([...moves, ...PAD])].filter((move) => ticks.read().includes(move));
    control.value = ticked.join(" ");
    control.dispatchEvent(new Event("input"));
  });
  ticks.element.classList.add("moves");
  box.element.replaceChildren(ticks.element);
  return box;
}
