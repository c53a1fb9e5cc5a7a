// The fields for a draft's name, size, rewards, slip and wind.

import { SMALL_CELLS } from "../base/catalogue.js";
import { h } from "../base/dom.js";
import { field, input, select, typed } from "../parts/fields.js";

const NUMBERS = [
  ["step_reward", "Step reward", "−0.04", "Paid by a move that nothing else pays for."],
  [
    "bump_reward",
    "Bump reward",
    "as a step",
    "Paid when a wall or edge leaves the agent in place.",
  ],
  ["slip", "Slip", "0", "The chance of moving at a right angle instead, half to each side."],
  ["gamma", "Discount γ", "0.95", "What a reward is worth for each step that it lies ahead."],
];
const RARER_NUMBERS = [
  ["gust", "Gust", "0", "The chance that a wind is one stronger or weaker, half each."],
  ["max_steps", "Step cap", "automatic", "An episode's most steps, or 0 for no cap."],
];

/**
 * @param {import("./draft.js").Draft} draft
 * @param {(change: () => void) => void} edit makes a change to the draft
 * @returns {HTMLElement[]}
 */
export function ruleFields(draft, edit) {
  const { fields } = draft;
  const setter = (name, read) => (event) =>
    edit(() => draft.set({ [name]: read(event.target.value) }));

  function numberField([name, label, placeholder, hint]) {
    const oninput = setter(name, (text) => typed(text) ?? null);
    return field(name, label, input(fields[name], { oninput, placeholder }), hint);
  }

  function sideField(side, label, otherSide) {
    function onchange({ target }) {
      const most = Math.floor(SMALL_CELLS / draft.layout[otherSide]);
      target.value = Math.min(most, Math.max(1, Math.round(target.value)));
      edit(() => draft.resize({ [side]: Number(target.value) }));
      wind.value = draft.fields.wind.join(" ");
    }
    return field(side, label, input(draft.layout[side], { type: "number", min: 1, onchange }));
  }

  const wind = input(fields.wind.join(" "), {
    oninput: setter("wind", (text) => (text.match(/[^\s,]+/g) ?? []).map(typed)),
    placeholder: "such as 0 1 1 0",
  });
  const name = input(fields.name, { oninput: setter("name", (text) => text || null) });
  const stacking = select(
    [
      ["replace", "replace a step's"],
      ["add", "add to a step's"],
    ],
    fields.tile_reward,
    {
      onchange: setter("tile_reward", String),
    },
  );
  return [
    field("name", "Name", name),
    h(
      "div.fields",
      sideField("height", "Rows", "width"),
      sideField("width", "Columns", "height"),
      NUMBERS.map(numberField),
    ),
    field("wind", "Wind: upward push, by column", wind),
    h("div.fields", RARER_NUMBERS.map(numberField)),
    field("tile_reward", "Tiles' rewards", stacking),
  ];
}
