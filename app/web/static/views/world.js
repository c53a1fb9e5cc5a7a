// One world: its optimal policy and its transitions, with the editor if it is small.

import { get, put } from "../base/api.js";
import { button, fill, h } from "../base/dom.js";
import { me } from "../base/person.js";
import { oneAtATime } from "../base/pace.js";
import { go, goInstead } from "../base/router.js";
import { exactly, number, sizeOf, titleOf } from "../base/words.js";
import { SMALL_CELLS, fieldSchemas, layoutOf, watchLayout } from "../data/catalogue.js";
import { deleteLayout } from "../data/records.js";
import { editor } from "../editor/editor.js";
import { importer } from "../editor/importer.js";
import { Stage } from "../editor/stage.js";
import { card, heading, statistics, workspace } from "../parts/page.js";

// A new world is a draft of a built-in one whose rules are all the usual ones.
const BLANKS = {
  new: {
    base: "trap-4x3",
    heading: { name: "New world", description: "Choose a brush, and drag on the grid." },
    edits: {
      name: "My world",
      grid: [".......G", "........", "........", "........", "........", "S......."],
    },
  },
  "new-family": {
    base: "random-maze",
    heading: {
      name: "New family",
      description: "Choose a kind and its numbers. Each run of a job gets one of its worlds.",
    },
    edits: { name: "My family" },
  },
};

/**
 * @param {import("../base/router.js").Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export async function world(visit) {
  const blank = Object.hasOwn(BLANKS, visit.id) ? BLANKS[visit.id] : null;
  const [id, { signal }] = [blank?.base ?? visit.id, visit];
  const [layout, schemas] = await Promise.all([
    layoutOf(id, signal, visit.params.world),
    fieldSchemas(),
  ]);
  const small = layout.n_states <= SMALL_CELLS;
  const editable = small && layout.n_states <= schemas.max_preview_cells;
  const hasSpec = editable && (layout.grid || layout.family);
  const spec = hasSpec ? await get(`/layouts/${id}/spec`, signal) : null;
  const [root, stage] = [h("div"), new Stage(visit, layout)];
  const forClass = me.lab && me.teacher ? classCard(layout, { setShared, open }) : null;
  const draft = { edits: blank?.edits, onChange: (isChanged) => forClass?.show({ isChanged }) };
  const editing = editable ? editor(visit, { layout, spec, schemas, stage, root, ...draft }) : null;
  const solve = oneAtATime(async () => stage.show(await stage.solveStored()));
  if (!editing) stage.onLeaf = small ? solve : oneAtATime(() => stage.showUnsolved());
  if (small && !editing) solve();

  async function open(view, id = null, world = null) {
    const saved = editing ? await editing.save() : layout.id;
    if (saved) go(view, id, { layout: saved, world });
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
    return Boolean(spec) && editing.isChanged(); // A table's draft cannot outlive its base.
  }

  watchLayout(visit, layout, showStored, keepDraft);
  // The heading never changes its height, or the grid would move under the brush.
  const top = heading(
    title,
    named.description ?? sizeOf(layout),
    editing?.saveButton,
    button("Play it", () => open("play", null, stage.world)),
    button("Train on it", () => open("train"), ".primary"),
  );
  const mine = layout.owner !== null && (me.teacher || layout.owner === me.id);
  const remove = async () => (await deleteLayout(layout, visit)) && goInstead("worlds");
  const actions = h(
    "div.row",
    button("Grade a policy", () => open("grade", null, stage.world)),
    importer(signal),
    mine && button("Delete", remove, ".quiet"),
  );
  const side = editing?.side ?? fixedRules(layout, !small && solve);
  return fill(root, workspace(top, stage.elements, [deleted, side, forClass?.element, actions]));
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

/** The side of a world that is too large to edit. With `solve`, it is solved only on request. */
function fixedRules(layout, solve) {
  const rules = {
    "Discount γ": exactly(layout.gamma),
    "Step cap": layout.max_steps ? number(layout.max_steps, 1) : "none",
    Horizon: layout.horizon !== null && number(layout.horizon, 1),
    "Reward noise": layout.reward_noise > 0 && exactly(layout.reward_noise),
  };
  if (layout.grid)
    Object.assign(rules, {
      "Step reward": exactly(layout.step_reward),
      Slip: exactly(layout.slip),
    });
  const why = "This world is too large to edit here, and its solution is a large download.";
  return card("Rules", statistics(rules), solve && [h("p.note", why), button("Solve it", solve)]);
}
