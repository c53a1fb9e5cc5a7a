// The editor: paint a grid and set its rules, while its optimal policy redraws.

import { compute, post } from "../base/api.js";
import { button, fill, h } from "../base/dom.js";
import { oneAtATime, pause } from "../base/pace.js";
import { address, goInstead, leaveBehind } from "../base/router.js";
import { sameShape } from "../board/cells.js";
import { draftCalls } from "../data/calls.js";
import { attempt, readAll } from "../forms/errors.js";
import { card } from "../parts/page.js";
import { copyButton } from "../parts/takeaway.js";
import { connector } from "./boxes.js";
import { Draft } from "./draft.js";
import { palette } from "./palette.js";
import { ruleBoxes } from "./rules.js";

const SETTLE_MS = 80; // Strokes and keys within this time share one preview.

/**
 * @param {import("../base/router.js").Visit} visit it keeps the draft
 * @param {Object} world
 * @param {Object} world.layout the stored one
 * @param {Object} world.spec its fields, as they were given
 * @param {Object} [world.edits] changes to start with
 * @param {Object} world.schemas
 * @param {import("../views/world.js").Stage} world.stage
 * @param {HTMLElement} world.root will hold both the stage and the editor's cards
 * @param {(isChanged: boolean) => void} world.onChange
 * @returns {{side: HTMLElement, saveButton: HTMLElement, save: () => Promise<string | null>,
 *   saveAndOpen: (work?: (id: string) => Promise<void>) => Promise<void>,
 *   isChanged: () => boolean}} `save` returns the id of a stored layout like the draft, or null if
 *   the draft is invalid. `saveAndOpen` does some `work` on the stored layout before opening it
 */
export function editor(visit, { layout, spec, edits, schemas, stage, root, onChange }) {
  const { signal } = visit;
  const linked = JSON.parse(visit.params.edits ?? "{}");
  const draft = new Draft(layout, spec, { ...edits, ...linked }, visit.kept.draft);
  const connect = connector(draft, changed);
  const brushes = palette(visit, { draft, schemas, board: stage.board, connect });
  const rules = h("div.stack.tight");
  const undo = button("Undo", () => travel(() => draft.undo()), ".quiet");
  const redo = button("Redo", () => travel(() => draft.redo()), ".quiet");
  const saveButton = button("Save as new", () => saveAndOpen());
  const unsaved = h(
    "div.spread.unsaved",
    h("p.note", "Your changes are not saved yet."),
    copyButton(link, "Copy a link"),
  );
  const top = h("div.spread", h("h2", "Paint"), h("div.row", undo, redo));
  const side = h(
    "div.stack",
    h("section.card.early", top, brushes.element),
    card("Rules", rules, unsaved),
  );
  let [boxes, stroke] = [[], null];

  function link() {
    const place = address("worlds", visit.id, { edits: JSON.stringify(draft.edits) });
    return new URL(place, location.href).href;
  }

  const checkBoxes = () => readAll([...brushes.boxes(), ...boxes]);

  async function solveDraft() {
    checkBoxes();
    if (!draft.edits) return stage.solveStored();
    const { spec, layout: drawn } = draft;
    const solution = await compute("/layouts/preview", spec, signal);
    if (!sameShape(drawn, draft.layout)) return;
    stage.show(drawn, solution, () => compute("/layouts/preview/mdp", spec, signal));
    const file = new Blob([JSON.stringify(spec, null, 2)], { type: "application/json" });
    const downloads = [{ title: "World with its rules", files: { json: file } }];
    stage.offer({ calls: { "Solve it": draftCalls(spec) }, downloads });
  }

  const solve = oneAtATime(async () => {
    if (!(await attempt(root, solveDraft, { reveal: false }))) stage.clear();
    await pause(SETTLE_MS, signal);
  });

  function changed() {
    const { edits, layout: drawn, history } = draft;
    visit.keep({ draft: history });
    undo.ariaDisabled = String(!history.past.length);
    redo.ariaDisabled = String(!history.future.length);
    saveButton.disabled = unsaved.hidden = !edits;
    if (!sameShape(drawn, stage.board.layout)) stage.clear();
    stage.board.setLayout(drawn);
    onChange(Boolean(edits));
    solve();
  }

  function showDraft() {
    const made = ruleBoxes(draft, schemas, connect);
    boxes = made.boxes;
    fill(rules, made.elements);
    brushes.refresh();
    changed();
  }

  function travel(move) {
    move();
    showDraft();
  }

  async function store() {
    let id = null;
    await attempt(root, async () => {
      checkBoxes();
      ({ id } = draft.edits ? await post("/layouts", draft.spec) : layout);
    });
    return id;
  }

  /** Back then leads to the stored copy, so that the same draft is never stored twice. */
  async function save() {
    const id = await store();
    if (id && id !== layout.id) leaveBehind("worlds", id);
    return id;
  }

  async function saveAndOpen(work) {
    const id = await store();
    if (!id) return;
    try {
      await work?.(id);
    } finally {
      goInstead("worlds", id);
    }
  }

  function onKey(event) {
    const key = event.key?.toLowerCase();
    if (!["z", "y"].includes(key) || !(event.ctrlKey || event.metaKey)) return;
    if (event.target.matches("input")) return; // A box has its own undo.
    event.preventDefault();
    (key === "y" || event.shiftKey ? redo : undo).click();
  }

  stage.board.paint((states, begins) => {
    if (begins) stroke = Symbol();
    if (brushes.brush() !== null && draft.paint(stroke, states, brushes.brush())) changed();
  });
  addEventListener("keydown", onKey, { signal });
  visit.remember({ edits: null }); // Addresses stay in the browser's history after signing out.
  showDraft();
  return { side, saveButton, save, saveAndOpen, isChanged: () => Boolean(draft.edits) };
}
