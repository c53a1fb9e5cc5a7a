// The editor: paint a grid and set its rules, while its optimal policy redraws.

import { post } from "../base/api.js";
import { draftCalls } from "../base/calls.js";
import { button, fill, h } from "../base/dom.js";
import { oneAtATime, pause } from "../base/pace.js";
import { go } from "../base/router.js";
import { attempt } from "../parts/fields.js";
import { card } from "../parts/page.js";
import { Draft } from "./draft.js";
import { palette } from "./palette.js";
import { ruleFields } from "./rules.js";

const SETTLE_MS = 80; // Strokes and keys within this time share one preview.

/**
 * @param {import("../base/router.js").Visit} visit the edits are kept in its address
 * @param {Object} layout the stored one
 * @param {import("../views/world.js").Stage} stage
 * @param {(name: string | null, edited: boolean) => void} onChange
 * @returns {{side: HTMLElement, saveButton: HTMLElement, save: () => Promise<string | null>}}
 *   `save` gives the id of a stored layout like the draft, or null if it is refused
 */
export function editor(visit, layout, stage, onChange) {
  const { signal } = visit;
  const draft = new Draft(layout, JSON.parse(visit.params.edits ?? "{}"));
  const brushes = palette(draft, edit, stage.board);
  const rules = h("div.stack.tight", ruleFields(draft, edit));
  const [undoButton, saveButton] = [
    button("Undo", undo, ".quiet"),
    button("Save as new", saveAndOpen),
  ];
  const paint = h(
    "section.card.early",
    h("div.spread", h("h2", "Paint"), undoButton),
    brushes.element,
    h("div.faults"),
  );
  const side = h("div.stack", paint, card("Rules", rules));

  async function solveDraft() {
    const { spec, layout: drawn } = draft;
    const file = () => `data:application/json,${encodeURIComponent(JSON.stringify(spec))}`;
    stage.offer(draftCalls(spec), [{ title: "This world", formats: ["json"], href: file }]);
    const solution = await post("/layouts/preview", spec, signal);
    const resized = drawn.width !== draft.layout.width || drawn.height !== draft.layout.height;
    if (!resized) stage.show(drawn, solution, () => post("/layouts/preview/mdp", spec, signal));
  }

  const solve = oneAtATime(async () => {
    if (!(await attempt(side, draft.edits ? solveDraft : stage.solveStored))) stage.clear();
    await pause(SETTLE_MS, signal);
  });

  function changed() {
    const { edits, layout: drawn } = draft;
    visit.remember({ edits: edits && JSON.stringify(edits) });
    onChange(drawn.name, edits !== null);
    undoButton.disabled = saveButton.disabled = !edits;
    if (drawn.width !== stage.board.layout.width || drawn.height !== stage.board.layout.height)
      stage.clear();
    stage.board.setLayout(drawn);
    solve();
  }

  function edit(change) {
    draft.checkpoint();
    change();
    changed();
  }

  function undo() {
    draft.undo();
    brushes.refresh();
    fill(rules, ruleFields(draft, edit));
    changed();
  }

  async function save() {
    if (!draft.edits) return layout.id;
    let id = null;
    await attempt(side, async () => ({ id } = await post("/layouts", draft.spec)));
    return id;
  }

  async function saveAndOpen() {
    const id = await save();
    if (id) go("worlds", id);
  }

  function onKey(event) {
    if (event.key !== "z" || !(event.ctrlKey || event.metaKey) || event.target.matches("input"))
      return;
    event.preventDefault();
    undo();
  }

  stage.board.paint((states, begins) => {
    if (brushes.brush() === null) return;
    if (begins) draft.checkpoint();
    if (draft.paint(states, brushes.brush())) changed();
  });
  addEventListener("keydown", onKey, { signal });
  changed();
  return { side, saveButton, save };
}
