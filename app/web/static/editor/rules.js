// The boxes for a draft's name, size, rewards, moves, slip and wind. The API gives defaults and bounds.

import { h } from "../base/dom.js";
import { PAD, glyphOf } from "../board/cells.js";
import { SMALL_CELLS } from "../data/catalogue.js";
import { checkboxes, field, numberField, parsedField, select } from "../forms/fields.js";
import { Unreadable, readNumber } from "../forms/numbers.js";
import { resized } from "./draft.js";

const NUMBERS = {
  step_reward: "Step reward",
  bump_reward: "Bump reward",
  slip: "Slip",
  gamma: "Discount γ",
};
const RARER_NUMBERS = { gust: "Gust", max_steps: "Step cap" };
const TILE_REWARDS = {
  replace: "replace the step reward",
  add: "add to the step reward",
  exit: "are paid on exit, by any move",
};

/**
 * @param {import("./draft.js").Draft} draft
 * @param {Object} schemas
 * @param {ReturnType<import("./boxes.js").connector>} connect
 * @returns {{elements: HTMLElement[], boxes: import("../forms/fields.js").Box[]}}
 */
export function ruleBoxes(draft, { layout: schemas, max_preview_cells }, connect) {
  const { fields } = draft;
  const boxes = [];

  function add(box, change = (value) => ({ [box.element.dataset.field]: value ?? null }), typed) {
    boxes.push(connect(box, change, typed));
    return box.element;
  }

  function numberBox([name, label]) {
    const options = name === "bump_reward" ? { placeholder: "as a step" } : {};
    return add(numberField(name, label, schemas[name], { text: fields[name], ...options }));
  }

  /** The grid is resized from what it was before the typing began, so "1" of "12" cuts nothing. */
  function sideBox(side, label, otherSide) {
    const schema = {
      type: "integer",
      minimum: 1,
      get maximum() {
        return Math.floor(Math.min(SMALL_CELLS, max_preview_cells) / draft.layout[otherSide]);
      },
    };
    const box = numberField(side, label, schema, { text: draft.layout[side], required: true });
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
  const name = parsedField("name", "Name", (text) => text.trim() || null, { text: fields.name });
  const rule = select(
    schemas.tile_reward.enum.map((value) => [value, TILE_REWARDS[value] ?? value]),
    fields.tile_reward ?? schemas.tile_reward.default,
  );
  const elements = [
    add(name),
    h(
      "div.fields",
      sideBox("height", "Rows", "width"),
      sideBox("width", "Columns", "height"),
      Object.entries(NUMBERS).map(numberBox),
    ),
    add(movesBox(draft.layout.action_names)),
    add(wind),
    h("div.fields", Object.entries(RARER_NUMBERS).map(numberBox)),
    add({
      element: field("tile_reward", "Rewards of tiles", rule),
      control: rule,
      read: () => rule.value,
    }),
  ];
  return { elements, boxes };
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
