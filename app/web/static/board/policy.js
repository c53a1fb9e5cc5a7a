// A policy in the form that its layout's `arrangement` names: cells, charts along a line, or arms.

import { fill, h } from "../base/dom.js";
import { capitalised, number } from "../base/words.js";
import { exitsOf } from "../data/catalogue.js";
import { choicesOf } from "../data/exact.js";
import { actionCells, actionLegend } from "./actions.js";
import { armsFigure } from "./arms.js";
import { patches } from "./cells.js";
import { heatLegend, scaleOf, shade, whereActing } from "./heat.js";
import { arrows, flags, hasRoom, numbers, quarters, route, steppingStones } from "./overlays.js";
import { byCell } from "./panel.js";
import { Panels, panelChooser } from "./panels.js";
import { statesFigure } from "./states.js";
import { tilesOf } from "./terrain.js";

/**
 * @typedef {Object} Frame
 * @property {number[]} actions
 * @property {(number | null)[]} values what to shade by
 * @property {string} name what those values are
 * @property {(state: number) => import("../data/exact.js").Choice[]} choices the actions to draw
 * @property {Object} [layout] the one to draw on, if the world has changed
 * @property {{name: string, values: (number | null)[]}[]} [references] to compare a prediction with
 * @property {(value: number) => string} [write] how to write a value in its cell
 * @property {boolean} [onlyValues] true if it has no policy to draw
 * @property {{colour: string, dashes: number[]}} [style] of its line in a chart
 * @property {number[]} [path]
 * @property {string} [pathName]
 * @property {number[] | false} [wrong]
 * @property {number[][]} [q] to draw four values in each cell
 * @property {(number | null)[]} [armEstimates]
 * @property {import("./heat.js").Scale} [scale] by default, the range of the values
 */

/**
 * @typedef {Object} Form one way to draw a policy
 * @property {HTMLElement} element
 * @property {(layout: Object, frame?: Frame | null, shown?: number[][]) => void} show with a null
 *   frame it draws only the world, and with none it keeps the policy that it has
 */

/**
 * @typedef {Object} Figure
 * @property {HTMLElement} element
 * @property {(frame: Frame) => void} show
 * @property {(layout?: Object) => void} clear leaves only the world
 * @property {() => Object} layout the one on screen
 * @property {(layout: Object) => void} sketch changes the terrain under the policy
 * @property {(onPoint: (state: number) => void) => void} point lets cells be pointed at
 * @property {(onPaint: (cells: number[], begins: boolean) => void) => void} paint
 * @property {(isPainting: boolean) => void} setPainting while it is, only one panel is shown
 * @property {() => string | null} panel the `panel` of a download that has the panels on screen
 * @property {(visit: import("../base/router.js").Visit) => void} keepIn keeps the chosen panel in
 *   the address
 */

/**
 * @param {Object} layout
 * @param {AbortSignal} signal
 * @returns {Figure}
 */
export function policyFigure(layout, signal) {
  const listeners = {};
  const makers = {
    cells: () => cellsFigure(listeners),
    line: () => statesFigure(signal),
    arms: armsFigure,
  };
  const [forms, holder, chooser] = [{}, h("div"), panelChooser(onChoose)];
  const element = h("div.policy", holder, chooser.element);
  let [frame, chosen, isPainting, visit] = [null, null, false, null];

  /** @returns {number[][]} the chosen panel, if the layout has it, or else the usual ones */
  function shown() {
    const [axes, usual] = [layout.state_map.panels, layout.arrangement.panels];
    if (usual.length > 1 && !isPainting) return usual;
    const fits = (axis, i) => Number.isInteger(chosen[i]) && chosen[i] < axis.count;
    return [chosen?.length === axes.length && axes.every(fits) ? chosen : usual[0]];
  }

  function draw(drawn) {
    if (!layout.arrangement) return; // The layout is hidden.
    const [name, panels] = [layout.arrangement.form, shown()];
    const form = (forms[name] ??= makers[name]());
    if (holder.firstChild !== form.element) fill(holder, form.element);
    form.show(layout, drawn, panels);
    chooser.show(panels.length > 1 ? [] : layout.state_map.panels, panels[0]);
  }

  function choose(at) {
    if (String(at) === String(chosen)) return;
    chosen = at;
    draw(frame);
  }

  function onChoose(at) {
    choose(at);
    visit?.remember({ panel: at.join(",") });
  }

  function listen(name, listener) {
    listeners[name] = listener;
    draw(frame);
  }

  draw(null);
  return {
    element,
    layout: () => layout,
    point: (onPoint) => listen("onPoint", onPoint),
    paint: (onPaint) => listen("onPaint", onPaint),
    panel: () => (shown().length === 1 && shown()[0].join(",")) || null,
    show(latest) {
      [frame, layout] = [latest, latest.layout ?? layout];
      draw(frame);
    },
    clear(latest = layout) {
      [frame, layout] = [null, latest];
      draw(null);
    },
    sketch(latest) {
      layout = latest;
      draw(undefined);
    },
    setPainting(latest) {
      isPainting = latest;
      element.classList.toggle("paintable", isPainting);
      draw(frame);
    },
    keepIn(own) {
      const follow = () => choose(own.params.panel?.match(/\d+/g)?.map(Number) ?? null);
      visit = own;
      own.onRemember(follow); // Another figure of the view may choose too.
      follow();
    },
  };
}

/** @returns {Form} the values and arrows or, for other actions, a second set of boards for them */
function cellsFigure(listeners) {
  const [values, actions] = [new Panels(), new Panels()];
  const [legend, actionsLegend] = [h("figcaption.legend"), h("figcaption.legend")];
  const [first, second] = [
    h("figure", actions.element, actionsLegend),
    h("figure", values.element, legend),
  ];
  const element = h("div", second);

  function show(layout, frame, shown) {
    const isColoured =
      Boolean(layout.arrangement.action_marks) && layout.n_actions > 1 && !frame?.onlyValues;
    if (isColoured !== element.contains(first)) fill(element, isColoured && first, second);
    element.classList.toggle("pair", isColoured);
    const boards = values.show(layout, shown, listeners);
    const coloured = isColoured ? actions.show(layout, shown, listeners) : [];
    if (frame === undefined) return;
    if (frame === null) {
      for (const board of [...boards, ...coloured]) board.draw({ heat: null, overlays: null });
      return [legend, actionsLegend].forEach((each) => fill(each));
    }
    const scale = frame.scale ?? scaleOf(shadedValues(layout, frame));
    const path = (layout.arrangement.shows_route && !frame.q && frame.path) || [];
    const onActions = isColoured && layout.arrangement.marks_on_actions;
    for (const board of boards)
      drawValues(board, { ...frame, scale, path, wrong: !onActions && frame.wrong });
    const ties = coloured.map((board) =>
      drawActions(board, { ...frame, wrong: onActions && frame.wrong }),
    );
    const wrong =
      frame.wrong && h("span", h("i.sample-wrong"), `${number(frame.wrong.length, 1)} wrong`);
    fill(
      legend,
      heatLegend(frame.name, scale),
      path.length > 0 && h("span", h("i.sample-route"), frame.pathName),
      !onActions && wrong,
    );
    fill(
      actionsLegend,
      isColoured && [actionLegend(layout, ties.includes(true)), onActions && wrong],
    );
  }

  return { element, show };
}

/**
 * @param {Object} policy a policy view
 * @param {string} name what to call its values
 * @returns {Frame} its exact values and all its actions. A stochastic policy has no one route
 */
export function exactFrame(policy, name) {
  const { actions, values, probabilities, path_name: pathName } = policy;
  const path = probabilities ? [] : policy.path;
  return { actions, values, name, choices: choicesOf(policy), path, pathName };
}

/**
 * @param {Object} policy a job's or a session's
 * @returns {Frame} what its picture shows, as the server describes it in `drawing`
 */
export function learnedFrame(policy) {
  const { name, low, high, path, references, undecided_states, marked_states } = policy.drawing;
  const [frame, undecided] = [exactFrame(policy, capitalised(name)), new Set(undecided_states)];
  return {
    ...frame,
    values: policy.estimates ?? policy.values,
    choices: (state) => (undecided.has(state) ? [] : frame.choices(state)),
    scale: low === null ? undefined : { low, high },
    wrong: marked_states.length > 0 && marked_states,
    path,
    references,
    armEstimates: policy.drawing.arm_estimates,
  };
}

/** An exit already shows its reward, and all its actions do the same. */
function shadedValues(layout, frame) {
  const [exits, cells] = [exitsOf(layout), layout.height * layout.width];
  return whereActing(frame, frame.values).map((v, state) => (exits.has(state % cells) ? null : v));
}

/** The cells that show no policy: the exits, and those where an item still lies. */
function idleCells(panel) {
  const { layout } = panel;
  const tiles = layout.items.length > 0 && tilesOf(panel);
  const lying = layout.items.filter(({ cell }) => ["key", "coin"].includes(tiles[cell]?.kind));
  return new Set([...exitsOf(layout), ...lying.map(({ cell }) => cell)]);
}

/**
 * @param {import("./panel.js").Panel} panel
 * @param {Frame["choices"]} choices by state
 * @returns {Frame["choices"]} by cell
 */
export function choicesByCell(panel, choices) {
  const idle = idleCells(panel);
  return (cell) =>
    idle.has(cell) || panel.stateIn(cell) === undefined ? [] : choices(panel.stateIn(cell));
}

/** @returns {boolean} whether actions tie in any cell */
function drawActions(board, { choices, wrong }) {
  const { panel } = board;
  const { shades, labels, hasTies } = actionCells(panel, choicesByCell(panel, choices));
  board.draw({ heat: shades, overlays: [wrong && flags(panel, panel.cellsOf(wrong)), labels] });
  return hasTies;
}

function drawValues(board, { wrong, q, scale, path, ...frame }) {
  const { panel } = board;
  const [idle, choices] = [idleCells(panel), choicesByCell(panel, frame.choices)];
  const actions = byCell(panel, frame.actions, -1).map((a, cell) => (idle.has(cell) ? -1 : a));
  const values = whereActing({ actions }, byCell(panel, frame.values, null));
  const flagged = wrong && flags(panel, panel.cellsOf(wrong));
  if (q) {
    const { shades, labels } = quarters(panel, { actions, choices, q: byCell(panel, q) }, scale);
    const pointers = [arrows(panel, choices, 16, ".amid"), arrows(panel, choices, 44, ".instead")];
    return board.draw({ heat: shades, overlays: [flagged, pointers, labels] });
  }
  const stones = panel.cellsOf(path.slice(0, -1)).filter((cell) => !idle.has(cell));
  const overlays = hasRoom(panel)
    ? [
        steppingStones(panel, stones),
        arrows(panel, choices, 27, ".raised"),
        numbers(panel, values, frame.write),
      ]
    : [route(panel, panel.cellsOf(path)), arrows(panel, choices, 62, ".fine")];
  board.draw({
    heat: patches(panel, (cell) => shade(scale, values[cell])),
    overlays: [flagged, overlays],
  });
}
