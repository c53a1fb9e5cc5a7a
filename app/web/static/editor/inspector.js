// What each action does in one state: its likeliest outcomes, with their probabilities and rewards.

import { fill, h } from "../base/dom.js";
import { oneAtATime } from "../base/pace.js";
import { count, number, percent, place } from "../base/words.js";
import { table } from "../parts/table.js";
import { stateBox } from "./state-box.js";

const MOST_ACTIONS = 9; // With more actions than this, or many outcomes, only the best are in sight.

/** @typedef {(state: number) => Promise<Object>} StateReader reads a layout's `/states/{state}` */

/**
 * @returns {{element: HTMLElement, headline: HTMLElement, point: (state: number) => void,
 *   setWorld: (layout: Object, read: StateReader | null) => void}} the `headline` goes above
 *   a table's boards, which may push the rest out of sight
 */
export function inspector() {
  const [advice, chooser] = [h("p.note"), h("div")];
  const body = h("div.stack.tight", { "aria-live": "polite" }, advice);
  const headline = h("p.note.headline", { "aria-hidden": "true" });
  let [world, pointed, named] = [null, null, null];

  const show = oneAtATime(async () => {
    const [known, state] = [world, pointed];
    if (!known.read || state === null || state >= known.layout.n_states) return fill(body, advice);
    const found = await known.read(state);
    if (known !== world) return;
    fill(body, describe(known.layout, found));
    fill(headline, inBrief(known.layout, found));
  });

  function point(state) {
    pointed = state;
    show();
  }

  function setWorld(layout, read) {
    const { form } = layout.arrangement;
    const how = form === "cells" ? "Point at a cell" : "Choose a state";
    fill(advice, `${how} to see where each action leads from it, and what it pays.`);
    headline.hidden = Boolean(layout.grid) || form !== "cells";
    fill(headline, "Point at a cell to read its state, its best action and its value.");
    world = { layout, read };
    if (form === "arms") pointed = 0;
    if (named !== layout.n_states) {
      named = layout.n_states;
      fill(chooser, !layout.grid && form !== "arms" && choiceOfState(layout, point));
    }
    show();
  }

  const element = h("section.inspector", h("h2", "Transitions"), chooser, body);
  return { element, headline, point, setWorld };
}

function choiceOfState(layout, point) {
  const box = stateBox("state", "State", layout, layout.n_states, "its name or number");
  const problem = h("small.note", { role: "status" });
  box.element.append(problem);
  box.control.addEventListener("input", () => {
    const state = box.find();
    fill(problem, box.control.value.trim() && state === undefined && "No state has this name yet.");
    if (state !== undefined) point(state);
  });
  return box.element;
}

function inBrief(layout, { name, value, actions }) {
  const best = actions
    .filter((each) => each.is_best)
    .map((each) => layout.action_names[each.action]);
  return [name, best.length > 0 && [": ", h("b", best.join(" or ")), `, worth ${number(value)}`]];
}

function describe(layout, { state, value, acts, actions }) {
  const name = place(layout, state);
  const numbered = name === `state ${state}` ? "" : `, state ${state}`;
  const where = `${layout.grid ? "Cell" : "In"} ${name}${numbered}`;
  if (!actions.length) return h("p", `${where}: the agent is never here.`);
  if (!acts) return h("p", `${where}: the episode ends on entering it.`);

  const outcome = ({ probability, next_state, reward, terminated }) =>
    h(
      "span.outcome",
      h("b", percent(probability)),
      layout.n_states > 1 && ` to ${place(layout, next_state)},`,
      ` pays ${number(reward)}`,
      terminated && ", ends",
    );
  const rest = ({ other_outcomes: more, other_probability: chance }) =>
    more > 0 && h("span.outcome.note", `${percent(chance)} in ${count(more, "other outcome")}`);
  const columns = [
    {
      title: "Action",
      cell: ({ action, is_best }) => h(is_best ? "b.chosen" : "span", layout.action_names[action]),
    },
    { title: "Value", cell: (each) => number(each.value), numeric: true },
    { title: "Outcomes", cell: (each) => [each.outcomes.map(outcome), rest(each)] },
  ];
  const isLong = actions.length > MOST_ACTIONS || actions.some((each) => each.other_outcomes);
  const best = actions.filter(({ is_best }) => is_best).slice(0, MOST_ACTIONS);
  const first = isLong && best.length ? best : actions.slice(0, MOST_ACTIONS);
  const others = actions.filter((each) => !first.includes(each));
  return [
    h("p", `${where}. Its optimal value is ${value === null ? "not finite" : number(value, 6)}.`),
    table(columns, first),
    layout.reward_noise > 0 &&
      h("p.note", `These rewards are means. Their noise is ± ${number(layout.reward_noise)}.`),
    others.length > 0 &&
      h("details", h("summary", count(others.length, "other action")), table(columns, others)),
  ];
}
