// Setting an assignment, with a preview of what the starter script scores within its budget.

import { compute, post } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { oneAtATime, pause } from "../base/pace.js";
import { goInstead } from "../base/router.js";
import { count, percent, sizeOf } from "../base/words.js";
import { worldPicture } from "../board/picture.js";
import { allLayouts, fieldSchemas, layoutOf } from "../data/catalogue.js";
import { attempt } from "../forms/errors.js";
import { form, keepTyped } from "../forms/fields.js";
import { card, heading, statistics, workspace } from "../parts/page.js";
import { exerciseFields } from "./exercise.js";
import { afterAsking, assignmentBoxes } from "./terms.js";

const SETTLE_MS = 400; // Keys that are pressed within this time share one preview.
const SCALES = {
  policy:
    "An optimal policy scores 100%. A policy that is no better than acting at random, favouring one or two actions, or avoiding the goal scores 0%.",
  values: "The true values score 100%, and the best constant scores 0%.",
  regret: "No regret scores 100%, and the regret of acting at random scores 0%.",
};
const OWN_WORLDS =
  "Each student has their own world, so neither a friend's route nor a second account is of any use.";
const ONE_WORLD = "All students have this one world, so they can pass a route to each other.";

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
  const exercise = exerciseFields(schemas, layouts, visit.params.layout);

  async function submit() {
    const shown = Object.entries(boxes).filter(([, box]) => !box.element.hidden);
    const fields = Object.fromEntries(shown.map(([name, box]) => [name, box.read()]));
    const send = (consent) => post("/assignments", { ...exercise.read(), ...fields, ...consent });
    const set = await afterAsking("Set it anyway?", send);
    if (set) goInstead("assignments", set.id); // Back must not lead to a form that would set it again.
  }

  const { name, step_budget: budget, attempts, points, full_marks: fullMarks } = boxes;
  const sharing = h("p");
  const element = form(
    "Set the assignment",
    submit,
    exercise.elements.slice(0, 2),
    sharing,
    exercise.elements.slice(2),
    [name, boxes.description, budget].map((box) => box.element),
    h("div.fields", attempts.element, points.element, fullMarks.element),
    [boxes.due, boxes.show_coordinates, boxes.draft].map((box) => box.element),
  );

  function adapt() {
    exercise.adapt();
    attempts.element.hidden = exercise.kind() === "regret";
  }

  element.addEventListener("input", adapt);
  keepTyped(visit, "assignment", element);
  adapt();
  const scored = [...exercise.elements, budget.element, fullMarks.element];
  const read = () => ({
    ...exercise.read(),
    step_budget: budget.read(),
    full_marks: fullMarks.read(),
  });
  const [typical, picture] = [preview(visit, read), worldCard(visit, exercise, sharing)];
  element.addEventListener("input", ({ target }) => {
    if (!scored.some((each) => each.contains(target))) return;
    typical.refresh();
    picture.refresh();
  });
  const about = "Students learn a world without seeing it, and the server marks them exactly.";
  return workspace(
    heading("Set an assignment", about),
    [typical.element, picture.element],
    [h("section.card.early", h("h2", "Settings"), element)],
  );
}

function worldCard({ signal }, exercise, sharing) {
  const element = card(null);
  let drawn;

  const refresh = oneAtATime(async () => {
    const id = exercise.layout();
    if (id === drawn) return;
    const layout = id && (await layoutOf(id, signal));
    const isShared = layout && !layout.family;
    sharing.className = isShared ? "warning" : "note";
    fill(sharing, isShared ? ONE_WORLD : OWN_WORLDS);
    element.hidden = !layout;
    if (layout) fill(element, worldPicture(layout), h("p.verdict", sizeOf(layout)));
    drawn = id;
  });

  refresh();
  return { element, refresh };
}

function preview({ signal }, read) {
  const scores = h("div.stack.tight", { role: "status" });
  const element = card("What the starter script typically scores", h("div.errors"), scores);
  let changes = 0;

  async function train() {
    const [asked, spec] = [changes, read()];
    const result = await compute("/assignments/preview", spec, signal);
    if (asked !== changes) return;
    const runs = `${count(result.scores.length, "run")} of ${count(result.step_budget, "step")}`;
    fill(
      scores,
      statistics({
        Median: percent(result.median),
        Lowest: percent(result.scores[0]),
        Highest: percent(result.scores.at(-1)),
        "Full marks from": percent(result.full_marks),
      }),
      h("p.note", `These are ${runs}. ${SCALES[spec.kind]}`),
      result.notes.map((note) => h("p.warning", note)),
    );
  }

  const score = oneAtATime(async () => {
    if (!(await attempt(element, train, { reveal: false }))) fill(scores);
    await pause(SETTLE_MS, signal);
  });

  function refresh() {
    changes++;
    fill(scores, h("p.note", "Training…"));
    score();
  }

  refresh();
  return { element, refresh };
}
