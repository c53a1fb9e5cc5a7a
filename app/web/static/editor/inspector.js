// What each action does in one state: its outcomes, with their probabilities and rewards.

import { fill, h } from "../base/dom.js";
import { outcomesFrom } from "../data/exact.js";
import { oneAtATime, pause } from "../base/pace.js";
import { number, percent, place } from "../base/words.js";
import { table } from "../parts/table.js";

const SETTLE_MS = 300;

/**
 * @param {Object} layout
 * @param {AbortSignal} signal
 * @returns {{element: HTMLElement, point: (state: number) => void,
 *   setWorld: (layout: Object, solution: Object, fetchMdp: () => Promise<Object>) => void}}
 */
export function inspector({ width }, signal) {
  const how = width ? "Point at a cell" : "Choose a state";
  const advice = h("p.note", `${how} to see where each action leads from it, and what it pays.`);
  const body = h("div.stack.tight", { "aria-live": "polite" }, advice);
  let world = null;
  let pointed = null;

  // The transitions are fetched only once somebody points, and the world has stopped changing.
  const show = oneAtATime(async () => {
    const known = world;
    if (!known || pointed === null) return;
    if (!known.mdp) await pause(known.since + SETTLE_MS - Date.now(), signal);
    if (known !== world) return;
    known.mdp ??= await known.fetchMdp();
    if (known === world) fill(body, describe(known, pointed));
  });

  function point(state) {
    pointed = state;
    show();
  }

  function setWorld(layout, solution, fetchMdp) {
    world = solution && { layout, solution, fetchMdp, since: Date.now() };
    if (!world) fill(body, advice);
    show();
  }

  return { element: h("section.inspector", h("h2", "Transitions"), body), point, setWorld };
}

function describe({ layout, solution, mdp }, state) {
  const where = layout.grid
    ? `Cell ${place(layout, state)}, state ${state}`
    : `In ${place(layout, state)}`;
  if (!mdp.states.includes(state)) return h("p", `${where}: the agent is never here.`);
  const value = solution.values[state];
  if (solution.actions[state] < 0 && value !== null) {
    return h("p", `${where}: the episode ends on entering it.`);
  }

  const outcome = ({ probability, next, reward, ends }) =>
    h(
      "span.outcome",
      h("b", percent(probability)),
      ` to ${place(layout, next)}, pays ${number(reward)}`,
      ends && ", ends",
    );
  const outcomes = outcomesFrom(mdp, state);
  const name = (action) =>
    h(
      solution.best_actions[state].includes(action) ? "b.chosen" : "span",
      mdp.action_names[action],
    );
  const columns = [
    { title: "Action", cell: name },
    { title: "Outcomes", cell: (action) => outcomes[action].map(outcome) },
  ];
  return [
    h("p", `${where}. Its optimal value is ${value === null ? "null" : number(value, 6)}.`),
    table(
      columns,
      [...outcomes.keys()].filter((action) => outcomes[action].length),
    ),
  ];
}
