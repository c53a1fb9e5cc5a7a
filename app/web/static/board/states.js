// A policy of a table whose states lie along one line: charts, and a list.

import { fill, h } from "../base/dom.js";
import { capitalised, number, percent, stateName } from "../base/words.js";
import { COLOURS, Plot } from "../parts/plot.js";
import { table } from "../parts/table.js";
import { whereActing } from "./heat.js";

const MOST_LISTED = 500;
const MOST_POINTS = 5000;
const MOST_NAMED = 24;
const FEW_STATES = 8;

/**
 * @param {AbortSignal} signal
 * @returns {import("./policy.js").Form}
 */
export function statesFigure(signal) {
  const [values, actions, list] = [new Plot(signal), new Plot(signal), h("div.states")];
  const charts = h("div.pair", values.element, actions.element);
  const details = h("details", h("summary", "As a list"), list);
  const element = h("div.stack.tight", { hidden: true }, charts, details);
  let listed = null; // The number of states, when it was last decided whether the list is open.

  function show(layout, frame) {
    element.hidden = !frame;
    if (!frame) return;
    const { n_states, state_map, arrangement } = layout;
    const [isCharted, hasChoice] = [
      n_states <= MOST_POINTS,
      layout.n_actions > 1 && !frame.onlyValues,
    ];
    if (listed !== n_states) details.open = !isCharted || (hasChoice && n_states <= FEW_STATES);
    listed = n_states;
    fill(list, listing(layout, frame));
    charts.hidden = !isCharted;
    actions.element.hidden = !hasChoice;
    if (!isCharted) return;
    const { name, labels, positions } = state_map.columns;
    const names = !positions && n_states <= MOST_NAMED ? labels : null;
    const along = { x_label: name, x_names: names ?? undefined };
    values.show(valueLines(arrangement.along, frame), {
      ...along,
      y_label: frame.references?.length ? "value" : frame.name,
    });
    const axes = { ...along, y_label: "action", y_names: layout.action_names };
    if (hasChoice) actions.show(actionDots(arrangement.along, frame), axes);
  }

  return { element, show };
}

function valueLines(along, frame) {
  const order = [...along.keys()].sort((one, other) => along[one] - along[other]);
  const inOrder = (values) => order.map((state) => values[state]);
  return [frame, ...(frame.references ?? [])].map(({ name, values, style }) => ({
    label: capitalised(name),
    ...(style ?? { colour: COLOURS[0] }),
    x: inOrder(along),
    band: { mean: inOrder(whereActing(frame, values)) },
  }));
}

function actionDots(along, { actions, choices, wrong }) {
  const mistakes = new Set(wrong || []);
  let points = [...actions.keys()].flatMap((state) =>
    choices(state).map((each) => ({ state, ...each })),
  );
  if (points.length > MOST_POINTS)
    points = points.filter((each) => each.action === actions[each.state]);

  function dots(label, colour, areWrong) {
    const own = points.filter(({ state }) => mistakes.has(state) === areWrong);
    const sizes = own.map(({ probability = 1 }) => 2 + 4 * Math.sqrt(probability));
    const [x, mean] = [own.map(({ state }) => along[state]), own.map(({ action }) => action)];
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
    { title: "State", cell: (state) => stateName(layout, state) },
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
