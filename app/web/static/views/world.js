// One world: its optimal policy and its transitions, with the editor if it is a small grid.

import { get, put } from "../base/api.js";
import { button, fill, h } from "../base/dom.js";
import { me } from "../base/person.js";
import { go, goInstead } from "../base/router.js";
import { exactly, number, sizeOf, titleOf } from "../base/words.js";
import { sameShape } from "../board/cells.js";
import { exactFrame, policyFigure } from "../board/policy.js";
import { solutionCalls } from "../data/calls.js";
import { SMALL_CELLS, fieldSchemas, layoutOf, watchLayout } from "../data/catalogue.js";
import { deleteLayout } from "../data/records.js";
import { editor } from "../editor/editor.js";
import { importer } from "../editor/importer.js";
import { inspector } from "../editor/inspector.js";
import { field, input } from "../forms/fields.js";
import { card, heading, notes, statistics, workspace } from "../parts/page.js";
import { download, takeaway } from "../parts/takeaway.js";

/**
 * @typedef {Object} Stage where a world's solution is shown
 * @property {import("../board/board.js").Board | null} board
 * @property {(layout: Object, solution: Object, fetchMdp: () => Promise<Object>) => void} show
 * @property {() => void} clear
 * @property {() => Promise<void>} solveStored
 * @property {(offer: import("../parts/takeaway.js").Offer) => void} offer
 */

// A new world is a draft of a built-in one whose rules are all the usual ones.
const BLANK = {
  base: "trap-4x3",
  heading: { name: "New world", description: "Choose a brush, and drag on the grid." },
  edits: {
    name: "My world",
    grid: [".......G", "........", "........", "........", "........", "S......."],
  },
};

/**
 * @param {import("../base/router.js").Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export async function world(visit) {
  const blank = visit.id === "new" ? BLANK : null;
  const [id, { signal }] = [blank?.base ?? visit.id, visit];
  const [layout, schemas] = await Promise.all([layoutOf(id, signal), fieldSchemas()]);
  const small = layout.n_states <= SMALL_CELLS;
  const editable = small && layout.grid && layout.n_states <= schemas.max_preview_cells;
  const spec = editable && (await get(`/layouts/${id}/spec`, signal));
  const [root, { stage, elements, point }] = [h("div"), stageFor(visit, layout)];
  const forClass = me.lab && me.teacher ? classCard(layout, { setShared, open }) : null;
  const draft = { edits: blank?.edits, onChange: (isChanged) => forClass?.show({ isChanged }) };
  const editing = editable ? editor(visit, { layout, spec, schemas, stage, root, ...draft }) : null;
  if (small && !editing) stage.solveStored();

  async function open(view, id = null) {
    const saved = editing ? await editing.save() : layout.id;
    if (saved) go(view, id, { layout: saved });
  }

  /** What is shared is the world on screen, so a draft is saved first. */
  async function setShared(shared) {
    const share = (id) => put(`/layouts/${id}/shared`, { shared });
    await (editing?.isChanged() ? editing.saveAndOpen(share) : share(layout.id));
  }

  const named = blank?.heading ?? layout;
  const [title, deleted] = [h("span", titleOf(named)), h("p.warning", { role: "status" })];

  function showStored(latest) {
    fill(title, titleOf(latest));
    forClass?.show({ shared: latest.shared });
  }

  function keepDraft() {
    const fate = me.teacher || layout.owner === me.id ? "deleted" : "deleted or made private";
    fill(deleted, `The stored world has been ${fate}. Press “Save as new” to keep your changes.`);
    return editing?.isChanged();
  }

  watchLayout(visit, layout, showStored, keepDraft);
  // The heading never changes its height, or the grid would move under the brush.
  const top = heading(
    title,
    named.description ?? sizeOf(layout),
    editing?.saveButton,
    button("Play it", () => open("play")),
    button("Train on it", () => open("train"), ".primary"),
  );
  const mine = layout.owner !== null && (me.teacher || layout.owner === me.id);
  const remove = async () => (await deleteLayout(layout, visit)) && goInstead("worlds");
  const actions = h(
    "div.row",
    button("Grade a policy", () => open("grade")),
    importer(signal),
    mine && button("Delete", remove, ".quiet"),
  );
  const side = editing?.side ?? fixedRules(layout, stage, point);
  return fill(root, workspace(top, elements, [deleted, side, forClass?.element, actions]));
}

/** The teacher's card: whether students can see this world, and setting it as an assignment. */
function classCard({ owner, shared }, { setShared, open }) {
  const state = { shared, isChanged: false };
  const status = h("p.note", { role: "status" });
  const isShared = () => state.shared && !state.isChanged;
  const share = button("", () => setShared(!isShared()));

  function describe() {
    if (state.isChanged) return "Students cannot see this version: it is not saved yet.";
    if (state.shared) return "Every student can see this world.";
    return owner === me.id
      ? "This world is private: students cannot see it."
      : "This is a student's world. The other students cannot see it.";
  }

  function show(changes) {
    Object.assign(state, changes);
    if (status.textContent !== describe()) fill(status, describe());
    fill(share, isShared() ? "Make private" : state.isChanged ? "Save and share" : "Share");
    share.hidden = owner !== me.id && !state.isChanged;
  }

  show({});
  const assign = button("Set as an assignment", () => open("assignments", "new"));
  return { element: card("For the class", status, h("div.row", share, assign)), show };
}

/** @returns {{stage: Stage, elements: HTMLElement[], point: (state: number) => void}} */
function stageFor(visit, layout) {
  const [path, { signal }] = [`/layouts/${layout.id}`, visit];
  const [figure, cells, verdict] = [
    policyFigure(layout, signal),
    inspector(layout, signal),
    h("div"),
  ];
  const pictures = ["png", "svg"];
  const stored = {
    calls: { "Solve it": solutionCalls(layout.id) },
    downloads: [
      { title: "World with its rules", files: { json: `${path}/spec` } },
      layout.grid && download("Map without rules", `${path}/render`, [...pictures, "txt"]),
      download("Optimal policy", `${path}/solution`, [...pictures, "csv"]),
      download("Transitions", `${path}/mdp`, ["csv"]),
    ],
  };
  let offered = stored;
  const extras = takeaway(visit, () => offered);

  function offer(latest) {
    offered = latest;
    extras.refresh();
  }

  function show(drawn, solution, fetchMdp) {
    figure.show(exactFrame(solution, "Optimal value"));
    cells.setWorld(drawn, solution, fetchMdp);
    fill(verdict, solution.summary && h("p", solution.summary), notes(solution.notes));
  }

  function clear() {
    figure.clear();
    cells.setWorld(layout, null);
    fill(verdict);
    offer({});
  }

  async function solveStored() {
    offer(stored);
    const solution = await get(`${path}/solution`, signal);
    const { board } = figure;
    if (!board || sameShape(board.layout, layout)) {
      show(layout, solution, () => get(`${path}/mdp`, signal));
    }
  }

  if (layout.n_states <= SMALL_CELLS) figure.point(cells.point);
  const solved = h("div.stack.tight", figure.element, h("div.verdict", h("div.errors"), verdict));
  return {
    stage: { board: figure.board, show, clear, solveStored, offer },
    elements: [
      card(null, h("div.beside", solved, layout.n_states <= SMALL_CELLS && cells.element)),
      extras.element,
    ],
    point: cells.point,
  };
}

/** The side of a world that cannot be edited: a table, or a huge grid. */
function fixedRules(layout, stage, point) {
  const rules = {
    "Discount γ": exactly(layout.gamma),
    "Step cap": layout.max_steps ? number(layout.max_steps, 1) : "none",
  };
  if (layout.grid)
    Object.assign(rules, {
      "Step reward": exactly(layout.step_reward),
      Slip: exactly(layout.slip),
    });
  if (layout.n_states > SMALL_CELLS) {
    const why = h(
      "p.note",
      "This world is too large to edit here, and its solution is a large download.",
    );
    return card("Rules", statistics(rules), why, button("Solve it", stage.solveStored));
  }
  const state = input("", { type: "number", min: 0, oninput: () => point(Number(state.value)) });
  return card("Rules", statistics(rules), field("state", "Show the transitions of state", state));
}
