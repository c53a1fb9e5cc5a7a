// Setting an assignment, with a preview of what Q-learning scores within its budget.

import { compute, post } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { oneAtATime, pause } from "../base/pace.js";
import { goInstead } from "../base/router.js";
import { count, percent, sizeOf } from "../base/words.js";
import { Board } from "../board/board.js";
import { allLayouts, fieldSchemas, layoutOf } from "../data/catalogue.js";
import { attempt } from "../forms/errors.js";
import { field, form, keepTyped, layoutSelect } from "../forms/fields.js";
import { card, heading, statistics, workspace } from "../parts/page.js";
import { afterAsking, assignmentBoxes } from "./terms.js";

const SETTLE_MS = 400; // Keys that are pressed within this time share one preview.

/**
 * @param {import("../base/router.js").Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export async function setting(visit) {
  const [layouts, { assignment: schemas }] = await Promise.all([
    allLayouts(visit.signal),
    fieldSchemas(),
  ]);
  const defaults = Object.entries(schemas).map(([name, schema]) => [name, schema.default]);
  const boxes = assignmentBoxes(schemas, Object.fromEntries(defaults));
  const world = layoutSelect(layouts, visit.params.layout ?? "dyna-maze");

  async function submit() {
    const fields = Object.entries(boxes).map(([name, box]) => [name, box.read()]);
    const spec = { layout: world.value, ...Object.fromEntries(fields) };
    const set = await afterAsking("Set it anyway?", (consent) =>
      post("/assignments", { ...spec, ...consent }),
    );
    if (set) goInstead("assignments", set.id); // Back must not lead to a form that would set it again.
  }

  const { name, description, step_budget: budget, attempts, points, due } = boxes;
  const element = form(
    "Set the assignment",
    submit,
    field("layout", "World", world),
    name.element,
    description.element,
    budget.element,
    h("div.fields", attempts.element, points.element),
    due.element,
  );
  keepTyped(visit, "assignment", element);
  if (!world.value) world.selectedIndex = 0; // The world that was chosen has been deleted.
  const about = "Students learn this world without seeing it, and hand in a policy.";
  return workspace(heading("Set an assignment", about), preview(visit, world, budget), [
    h("section.card.early", h("h2", "Settings"), element),
  ]);
}

function preview({ signal }, world, budget) {
  const [picture, scores] = [card(null), h("div.stack.tight", { role: "status" })];
  const typical = card("What Q-learning typically scores", h("div.errors"), scores);
  const typed = () => String([world.value, budget.control.value]);

  const draw = oneAtATime(async () => {
    const layout = await layoutOf(world.value, signal);
    fill(picture, layout.width && new Board(layout).element, h("p.verdict", sizeOf(layout)));
  });

  async function train() {
    const asked = typed();
    const result = await compute(
      "/assignments/preview",
      { layout: world.value, step_budget: budget.read() },
      signal,
    );
    if (asked !== typed()) return;
    const runs = `${count(result.scores.length, "run")} of ${count(result.step_budget, "step")}`;
    fill(
      scores,
      statistics({
        Median: percent(result.median),
        Lowest: percent(result.scores[0]),
        Highest: percent(result.scores.at(-1)),
      }),
      h(
        "p.note",
        `These are ${runs}, with the default settings. An optimal policy scores 100%. A policy that is no better than acting at random, mixing one or two actions, or avoiding the goal scores 0%.`,
      ),
      result.notes.map((note) => h("p.warning", note)),
    );
  }

  const score = oneAtATime(async () => {
    if (!(await attempt(typical, train, { reveal: false }))) fill(scores);
    await pause(SETTLE_MS, signal);
  });

  function refresh() {
    fill(scores, h("p.note", "Training…"));
    score();
  }

  world.addEventListener("input", draw);
  for (const control of [world, budget.control]) control.addEventListener("input", refresh);
  draw();
  refresh();
  return [typical, picture];
}
