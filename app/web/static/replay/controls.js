// The controls above a replay, and its files. Jobs and sessions share them.

import { fill, h } from "../base/dom.js";
import { capitalised, number, place } from "../base/words.js";
import { hasQuarters } from "../board/overlays.js";
import { switcher } from "../parts/page.js";
import { download } from "../parts/takeaway.js";

const WIDEST_WITH_Q = 12;

/**
 * @param {import("../base/router.js").Visit} visit the choices are kept in its address
 * @param {import("./replay.js").Replay} replay
 * @param {Object} layout
 * @param {string} kind of the algorithm
 * @returns {{element: HTMLElement, show: () => void}} call `show` after each snapshot is drawn
 */
export function replayControls(visit, replay, layout, kind) {
  replay.figure.keepIn(visit);
  const pointed = pointedCell(replay, layout);
  const contents = h("div", { hidden: true }, cellContents(visit, replay, layout, kind));
  const references = referenceChooser(visit, replay, layout);
  const options = h(
    "div.row",
    kind !== "prediction" && wrongToggle(visit, replay),
    contents,
    references.element,
  );

  function show() {
    references.show();
    contents.hidden = !replay.snapshot.q;
    pointed.show();
  }

  return { element: h("div.spread", pointed.element, options), show };
}

/** The choice between four Q-values in each cell and one value, where there is room for both. */
function cellContents(visit, replay, layout, kind) {
  if (!hasQuarters(layout)) return null;
  const chosen =
    visit.params.cells ??
    (kind === "learner" && layout.state_map.columns.count <= WIDEST_WITH_Q ? "q" : "values");
  replay.showsQ = chosen === "q";
  return switcher("In each cell", { q: "Q-values", values: "Values" }, chosen, (cells) => {
    visit.remember({ cells });
    replay.showsQ = cells === "q";
    replay.redraw();
  });
}

/** A chart has a line for each reference, but a cell has only one shade. */
function referenceChooser(visit, replay, layout) {
  const [element, hasCells] = [h("div"), layout.arrangement.form === "cells"];
  if (hasCells && visit.params.reference) replay.reference = Number(visit.params.reference);

  function choose(chosen) {
    replay.reference = chosen === "estimates" ? null : Number(chosen.split(" ")[1]);
    visit.remember({ reference: replay.reference });
    replay.redraw();
  }

  function show() {
    const { references } = replay.snapshot.policy.drawing;
    if (!references[replay.reference]) replay.reference = null;
    if (!hasCells || !references.length || element.firstChild) return;
    const others = references.map(({ name }, index) => [`reference ${index}`, capitalised(name)]);
    const choices = Object.fromEntries([["estimates", "Estimate"], ...others]);
    const chosen = replay.reference === null ? "estimates" : `reference ${replay.reference}`;
    fill(element, switcher("Shade by", choices, chosen, choose));
  }

  return { element, show };
}

function wrongToggle(visit, replay) {
  function onchange({ target }) {
    replay.marksWrong = target.checked;
    visit.remember({ wrong: target.checked ? null : "hidden" });
    replay.redraw();
  }
  replay.marksWrong = visit.params.wrong !== "hidden";
  return h(
    "label.chip",
    h("input", { type: "checkbox", checked: replay.marksWrong, onchange }),
    "Mistakes",
  );
}

/** A line with the numbers of the cell pointed at, for when they are too small to read in it. */
function pointedCell(replay, layout) {
  const element = h("p.note.pointed");
  let pointed = null;

  function entriesAt({ q, policy }, state) {
    const byAction = (row) => row.map((value, action) => [layout.action_names[action], value]);
    if (q) return byAction(q[state]);
    const values = [
      ["estimate", policy.estimates?.[state]],
      ["exact value", policy.values[state]],
      ...policy.drawing.references.slice(1).map(({ name, values }) => [name, values[state]]),
    ];
    const chances = byAction(policy.probabilities?.[state] ?? []).filter(([, p]) => p > 0);
    return [...values, ...chances.map(([name, p]) => [`π(${name})`, p])];
  }

  function show() {
    const { snapshot } = replay;
    if (!snapshot || layout.arrangement.form !== "cells") return;
    if (pointed === null)
      return fill(element, `Point at a cell to read its ${snapshot.q ? "Q-values" : "values"}.`);
    const entry = ([name, value]) =>
      Number.isFinite(value) && h("span", `${name} `, h("b", number(value, 3)));
    const acts = snapshot.policy.actions[pointed] >= 0;
    fill(
      element,
      h("span", place(layout, pointed)),
      acts ? entriesAt(snapshot, pointed).map(entry) : "No action is taken here.",
    );
  }

  replay.figure.point((state) => {
    pointed = state;
    show();
  });
  return { element, show };
}

/**
 * @param {string} path of the job or session
 * @param {Object} policy the one on screen
 * @param {Object} options
 * @param {boolean} options.hasQ
 * @param {boolean} options.marksWrong
 * @param {number | null} [options.reference] the one that shades the cells
 * @param {string | null} options.panel
 * @param {Object} options.which the query that names the policy
 * @returns {(import("../parts/takeaway.js").Download | false)[]}
 */
export function policyDownloads(path, { drawing }, { hasQ, marksWrong, panel, reference, which }) {
  const fields = { ...which, panel, heat: "estimates", mistakes: marksWrong ? null : "false" };
  return [
    download(`Policy and ${drawing.name}`, `${path}/policy`, ["png", "svg", "csv"], fields),
    drawing.references[reference] &&
      download(capitalised(drawing.references[reference].name), `${path}/policy`, ["png", "svg"], {
        ...fields,
        reference,
      }),
    hasQ && download("Q-table", `${path}/q`, ["csv", "npy"], which),
  ];
}
