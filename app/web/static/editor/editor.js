// The editor: paint a grid, and set the rules of any world, while its optimal policy redraws.

import { post } from "../base/api.js";
import { button, fill, h } from "../base/dom.js";
import { oneAtATime, pause } from "../base/pace.js";
import { address, goInstead, leaveBehind } from "../base/router.js";
import { sameShape } from "../board/cells.js";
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
 * @param {Object | null} world.spec its fields, as they were given
 * @param {Object} [world.edits] changes to start with
 * @param {Object} world.schemas
 * @param {import("./stage.js").Stage} world.stage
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
  const [{ figure }, isGrid] = [stage, draft.kind === "grid"];
  const brushes = isGrid ? palette(visit, { draft, schemas, stage, connect }) : null;
  const rules = h("div.stack.tight");
  const undo = button("Undo", () => travel(() => draft.undo()), ".quiet");
  const redo = button("Redo", () => travel(() => draft.redo()), ".quiet");
  const saveButton = button("Save as new", () => saveAndOpen());
  const unsaved = h(
    "div.spread.unsaved",
    h("p.note", "Your changes are not saved yet."),
    copyButton(link, "Copy a link"),
  );
  const top = h("div.spread", h("h2", isGrid ? "Paint" : "Rules"), h("div.row", undo, redo));
  const side = h(
    "div.stack",
    isGrid
      ? [h("section.card.early", top, brushes.element), card("Rules", rules, unsaved)]
      : card(null, top, rules, unsaved),
  );
  let [made, stroke] = [null, null];

  function link() {
    const place = address("worlds", visit.id, {
      edits: JSON.stringify(draft.edits),
      world: stage.world,
    });
    return new URL(place, location.href).href;
  }

  const checkBoxes = () => readAll([...(brushes?.boxes() ?? []), ...made.boxes]);

  async function solveDraft() {
    checkBoxes();
    const solved = await (draft.edits ? stage.solveDraft(draft.spec) : stage.solveStored());
    if (isGrid && !sameShape(solved.layout, draft.terrain)) return;
    // The brush may have moved on, and what it has painted since must not vanish.
    stage.show({ ...solved, layout: { ...solved.layout, ...(isGrid && draft.terrain) } });
    made.showDefaults(solved.layout);
  }

  const solve = oneAtATime(async () => {
    if (!(await attempt(root, solveDraft, { reveal: false }))) stage.clear();
    await pause(SETTLE_MS, signal);
  });

  function changed() {
    const { edits, history } = draft;
    visit.keep({ draft: history });
    undo.ariaDisabled = String(!history.past.length);
    redo.ariaDisabled = String(!history.future.length);
    saveButton.disabled = unsaved.hidden = !edits;
    if (isGrid) {
      const drawn = { ...figure.layout(), ...draft.terrain };
      if (sameShape(drawn, figure.layout())) figure.sketch(drawn);
      else stage.clear(drawn);
    }
    onChange(Boolean(edits));
    solve();
  }

  function showDraft() {
    made = ruleBoxes(draft, { layout, schemas, connect, rebuild: showDraft });
    fill(rules, made.elements);
    brushes?.refresh();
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
    if (id && id !== layout.id) leaveBehind("worlds", id, { world: stage.world });
    return id;
  }

  async function saveAndOpen(work) {
    const id = await store();
    if (!id) return;
    try {
      await work?.(id);
    } finally {
      goInstead("worlds", id, { world: stage.world });
    }
  }

  function onKey(event) {
    const key = event.key?.toLowerCase();
    if (!["z", "y"].includes(key) || !(event.ctrlKey || event.metaKey)) return;
    if (event.target.matches("input")) return; // A box has its own undo.
    event.preventDefault();
    (key === "y" || event.shiftKey ? redo : undo).click();
  }

  function paint(cells, begins) {
    if (begins) stroke = Symbol();
    if (brushes.brush() !== null && draft.paint(stroke, cells, brushes.brush())) changed();
  }

  if (isGrid) figure.paint(paint);
  stage.onLeaf = solve;
  addEventListener("keydown", onKey, { signal });
  visit.remember({ edits: null }); // Addresses stay in the browser's history after signing out.
  showDraft();
  return { side, saveButton, save, saveAndOpen, isChanged: () => Boolean(draft.edits) };
}
