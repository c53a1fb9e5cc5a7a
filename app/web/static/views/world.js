// One world: its optimal policy and its transitions, with the editor if it is a small grid.

import { get, request } from "../base/api.js";
import { solutionCalls } from "../base/calls.js";
import { SMALL_CELLS, layoutOf } from "../base/catalogue.js";
import { button, fill, h } from "../base/dom.js";
import { me } from "../base/me.js";
import { go } from "../base/router.js";
import { count, number, sizeOf, titleOf } from "../base/words.js";
import { policyFigure } from "../board/policy.js";
import { editor } from "../editor/editor.js";
import { importer } from "../editor/importer.js";
import { inspector } from "../editor/inspector.js";
import { field, input } from "../parts/fields.js";
import { card, figures, heading, notes, workspace } from "../parts/page.js";
import { download, takeaway } from "../parts/takeaway.js";

/**
 * @typedef {Object} Stage where a world's solution is shown
 * @property {import("../board/board.js").Board | null} board
 * @property {(layout: Object, solution: Object, fetchMdp: () => Promise<Object>) => void} show
 * @property {() => void} clear
 * @property {() => Promise<void>} solveStored
 * @property {ReturnType<takeaway>["show"]} offer
 */

/**
 * @param {import("../base/router.js").Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export async function world(visit) {
  const layout = await layoutOf(visit.id);
  const small = layout.n_states <= SMALL_CELLS;
  const { stage, elements, point } = stageFor(layout, visit.signal);
  const description = layout.description ?? sizeOf(layout);
  const [title, about] = [h("span", titleOf(layout)), h("span", description)];
  const editing = small && layout.grid ? editor(visit, layout, stage, retitle) : null;
  if (small) stage.board?.point(point);
  if (small && !editing) stage.solveStored();

  function retitle(name, edited) {
    fill(title, titleOf({ name }));
    fill(about, edited ? "Not saved yet. Until it is, this page's address keeps it." : description);
  }

  async function open(view) {
    const id = editing ? await editing.save() : layout.id;
    if (id) go(view, null, { layout: id });
  }

  async function remove() {
    if (!confirm("Delete this world?")) return;
    await request("DELETE", `/layouts/${layout.id}`);
    go("worlds");
  }

  const top = heading(
    title,
    about,
    editing?.saveButton,
    button("Play it", () => open("play")),
    button("Train on it", () => open("train"), ".primary"),
  );
  const mine = layout.owner !== null && (me.teacher || layout.owner === me.id);
  const upkeep = h("div.row", importer(visit.signal), mine && button("Delete", remove, ".quiet"));
  return workspace(top, elements, [editing?.side ?? fixedRules(layout, stage, point), upkeep]);
}

/** @returns {{stage: Stage, elements: HTMLElement[], point: (state: number) => void}} */
function stageFor(layout, signal) {
  const [figure, cells, extras, verdict] = [
    policyFigure(layout),
    inspector(layout, signal),
    takeaway(),
    h("div.verdict"),
  ];
  const path = `/layouts/${layout.id}`;

  function show(drawn, solution, fetchMdp) {
    figure.show({ ...solution, name: "Optimal value" });
    cells.setWorld(drawn, solution, fetchMdp);
    fill(verdict, routeSentence(solution), notes(solution.notes));
  }

  function clear() {
    figure.board.draw({ heat: null, marks: null });
    cells.setWorld(layout, null);
    fill(verdict);
  }

  function offerStored() {
    const pictures = layout.grid ? ["png", "svg"] : [];
    extras.show(solutionCalls(layout.id), [
      layout.grid && download("World", `${path}/render`, [...pictures, "txt"]),
      download("Optimal policy", `${path}/solution`, [...pictures, "csv"]),
      download("Transitions", `${path}/mdp`, ["csv"]),
    ]);
  }

  async function solveStored() {
    offerStored();
    const solution = await get(`${path}/solution`, signal);
    const { board } = figure;
    if (!board || (board.layout.width === layout.width && board.layout.height === layout.height)) {
      show(layout, solution, () => get(`${path}/mdp`, signal));
    }
  }

  offerStored();
  const solved = h("div.stack.tight", figure.element, verdict);
  return {
    stage: { board: figure.board, show, clear, solveStored, offer: extras.show },
    elements: [
      card(null, h("div.beside", solved, layout.n_states <= SMALL_CELLS && cells.element)),
      extras.element,
    ],
    point: cells.point,
  };
}

function routeSentence({ path, values }) {
  if (!path.length) return h("p", "The optimal policy never ends an episode.");
  const steps = count(path.length - 1, "step");
  return h(
    "p",
    `The start is worth ${number(values[path[0]], 6)}, and the best route takes ${steps}.`,
  );
}

/** The side of a world that cannot be edited: a table, or a huge grid. */
function fixedRules(layout, stage, point) {
  const rules = {
    "Discount γ": number(layout.gamma),
    "Step cap": number(layout.max_steps || null, 1),
  };
  if (layout.grid)
    Object.assign(rules, { "Step reward": number(layout.step_reward), Slip: number(layout.slip) });
  if (layout.n_states > SMALL_CELLS) {
    const why = h(
      "p.note",
      "This world is too large to edit here, and its solution is a large download.",
    );
    return card("Rules", figures(rules), why, button("Solve it", stage.solveStored));
  }
  const state = input("", { type: "number", min: 0, oninput: () => point(Number(state.value)) });
  return card("Rules", figures(rules), field("state", "Show the transitions of state", state));
}
