// A policy of a table that has no cells: charts against the state's number, and a list.

import { fill, h } from "../base/dom.js";
import { capitalised, number, percent } from "../base/words.js";
import { COLOURS, Plot } from "../parts/plot.js";
import { table } from "../parts/table.js";
import { whereActing } from "./heat.js";

const MOST_LISTED = 500;
const MOST_POINTS = 5000;
const FEW_STATES = 8;

/**
 * @param {Object} layout
 * @param {AbortSignal} signal
 * @returns {import("./policy.js").Figure}
 */
export function statesFigure(layout, signal) {
  const [values, actions, list] = [new Plot(signal), new Plot(signal), h("div.states")];
  const [isCharted, hasChoice] = [layout.n_states <= MOST_POINTS, layout.n_actions > 1];
  const charts = isCharted && h("div.pair", values.element, hasChoice && actions.element);
  const open = !isCharted || (hasChoice && layout.n_states <= FEW_STATES);
  const element = h(
    "div.stack.tight",
    { hidden: true },
    charts,
    h("details", { open }, h("summary", "As a list"), list),
  );

  function show(frame) {
    element.hidden = false;
    fill(list, listing(layout, frame));
    if (!isCharted) return;
    values.show(valueLines(frame), {
      x_label: "state",
      y_label: frame.references?.length ? "value" : frame.name,
    });
    const axes = { x_label: "state", y_label: "action", y_names: layout.action_names };
    if (hasChoice) actions.show(actionDots(frame), axes);
  }

  return { element, board: null, point() {}, show, clear: () => (element.hidden = true) };
}

function valueLines(frame) {
  return [frame, ...(frame.references ?? [])].map(({ name, values }, index) => ({
    label: capitalised(name),
    colour: COLOURS[index],
    x: [...values.keys()],
    band: { mean: whereActing(frame, values) },
  }));
}

function actionDots({ actions, choices, wrong }) {
  const mistakes = new Set(wrong || []);
  let points = [...actions.keys()].flatMap((state) =>
    choices(state).map((each) => ({ state, ...each })),
  );
  if (points.length > MOST_POINTS)
    points = points.filter((each) => each.action === actions[each.state]);

  function dots(label, colour, areWrong) {
    const own = points.filter(({ state }) => mistakes.has(state) === areWrong);
    const sizes = own.map(({ probability = 1 }) => 2 + 4 * Math.sqrt(probability));
    const [x, mean] = [own.map(({ state }) => state), own.map(({ action }) => action)];
    return { label, colour, x, band: { mean }, sizes };
  }

  const marked = wrong ? [dots(`${number(wrong.length, 1)} wrong`, COLOURS[1], true)] : [];
  return [dots("Action", COLOURS[0], false), ...marked];
}

function listing(layout, { actions, choices, values, name, wrong }) {
  const mistakes = new Set(wrong || []);
  const states = [...actions.slice(0, MOST_LISTED).keys()];
  const describe = ({ action, probability }) =>
    layout.action_names[action] + (probability < 1 ? ` (${percent(probability)})` : "");
  const columns = [
    { title: "State", cell: (state) => layout.state_names?.[state] ?? state },
    { title: "Action", cell: (state) => choices(state).map(describe).join(", ") || "–" },
    { title: name, cell: (state) => number(values[state]), numeric: true },
    wrong && {
      title: "Wrong",
      cell: (state) =>
        mistakes.has(state) && h("i.sample-wrong", { role: "img", "aria-label": "wrong" }),
    },
  ];
  const more = actions.length > MOST_LISTED && `These are the first ${MOST_LISTED} states.`;
  return [table(columns.filter(Boolean), states), h("p.note", more)];
}
