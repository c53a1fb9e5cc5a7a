// The card that draws features on their world: how one update spreads, and which states look alike.

import { fill, h } from "../base/dom.js";
import { oneAtATime } from "../base/pace.js";
import { count, number, stateName } from "../base/words.js";
import { policyFigure } from "../board/policy.js";
import { attempt } from "../forms/errors.js";
import { numberField } from "../forms/fields.js";
import { notes, switcher } from "./page.js";

const VIEWS = { spread: "One update", alike: "Look alike" };
const GREY = { colour: "#8a909c" }; // The other colours stand for variants.

/**
 * @param {AbortSignal} signal
 * @param {Object} layout
 * @param {(state?: number) => Promise<Object>} fetch asks the server how the features see it
 * @param {import("../base/dom.js").Child} [title]
 * @returns {{element: HTMLElement, show: () => Promise<void>}}
 */
export function featuresCard(signal, layout, fetch, title = "Features") {
  const [figure, about] = [policyFigure(layout, signal), h("div")];
  const schema = { type: "integer", minimum: 0, maximum: layout.n_states - 1 };
  const state = numberField("state", "Update in state", schema, { placeholder: "the start" });
  let [view, pointed] = ["spread", null];

  async function draw() {
    const seen = await fetch(state.read());
    const actions = seen.alike.map((group) => (group < 0 ? -1 : 0));
    const shown = {
      spread: { name: "Change of the estimate", values: seen.spread },
      alike: { name: "Group", values: seen.alike, write: String },
    };
    figure.show({ actions, choices: () => [], onlyValues: true, style: GREY, ...shown[view] });
    fill(about, h("p.note", sentences(layout, seen)[view]), notes(seen.notes));
  }

  const show = oneAtATime(async () => {
    if (await attempt(element, draw, { reveal: false })) return;
    figure.clear();
    fill(about);
  });

  function choose(chosen) {
    view = chosen;
    state.element.hidden = view !== "spread";
    show();
  }

  function choosePointed() {
    if (pointed === null || view !== "spread") return;
    state.control.value = pointed;
    show();
  }

  figure.point((latest) => (pointed = latest));
  figure.element.addEventListener("click", choosePointed);
  state.control.addEventListener("input", show);
  const element = h(
    "section.card",
    h("div.spread", h("h2", title), switcher("Show", VIEWS, view, choose)),
    figure.element,
    h("div.errors"),
    about,
    h("div.fields", state.element),
  );
  return { element, show };
}

function sentences(layout, { description, n_features, n_active, n_distinct, state }) {
  const active = `at most ${number(n_active, 1)} active in a state`;
  const size = `With ${description}, there are ${count(n_features, "feature")}, ${active}.`;
  return {
    spread: `${size} Here, one update has raised the estimate by 1 at ${stateName(layout, state)}.`,
    alike: `${size} They form ${count(n_distinct, "group")}. States in one group have the same features, and so the same estimate.`,
  };
}
