// The teacher's view of one assignment: the class's marks, its terms, and its release.

import { get, patch } from "../base/api.js";
import { button, fill, h } from "../base/dom.js";
import { address, goInstead } from "../base/router.js";
import { exactly, number, titleOf, when } from "../base/words.js";
import { readingCalls } from "../data/calls.js";
import { fieldSchemas, layoutOf } from "../data/catalogue.js";
import { deleteAssignment } from "../data/records.js";
import { card, heading, statistics, workspace } from "../parts/page.js";
import { liveTable } from "../parts/table.js";
import { download, takeaway } from "../parts/takeaway.js";
import { gradebookCard } from "./gradebook.js";
import { remarkingCard } from "./remarking.js";
import {
  afterAsking,
  changeForClass,
  changeForStudent,
  dueText,
  markText,
  stageOf,
} from "./terms.js";

const REFRESH_MS = 5000;
const RELEASE =
  "Release it? Nobody can submit any more, and students see the world and their mistakes.";

/**
 * @param {import("../base/router.js").Visit} visit
 * @param {Object} assignment
 * @returns {Promise<HTMLElement>}
 */
export async function marks(visit, assignment) {
  const [{ signal }, path] = [visit, `/assignments/${assignment.id}`];
  const [layout, { assignment: schemas }] = await Promise.all([
    layoutOf(assignment.layout, signal),
    fieldSchemas(),
  ]);
  const extend = (id) =>
    changeForStudent(
      signal,
      schemas,
      assignment,
      rows.sorted().find((each) => each.id === id),
    );
  const rows = liveTable(columns(assignment.id, extend), visit);
  const [title, stage, totals, terms] = [h("span"), h("span.flag"), h("div"), h("div.stack.tight")];
  const reopen = (consent) => patch(path, { released: false, ...consent });
  const release = button("Release", () =>
    assignment.released
      ? afterAsking("Open it again?", reopen)
      : confirm(RELEASE) && patch(path, { released: true }),
  );

  async function refresh() {
    const [latest, { students }] = await Promise.all([
      get(path, signal),
      get(`${path}/marks`, signal),
    ]);
    assignment = latest;
    const given = students.flatMap(({ mark }) => mark ?? []);
    const mean = given.length ? given.reduce((sum, mark) => sum + mark) / given.length : null;
    fill(title, assignment.name);
    fill(stage, stageOf(assignment));
    fill(release, assignment.released ? "Open it again" : "Release");
    fill(
      totals,
      statistics({
        Submitted: `${given.length} of ${students.length}`,
        "Their mean mark": markText(mean),
      }),
    );
    fill(terms, termsOf(assignment));
    rows.show(students);
    return REFRESH_MS;
  }

  async function discard() {
    if (await deleteAssignment(assignment, visit)) goInstead("assignments");
  }

  await refresh();
  visit.poll(refresh);
  rows.element.classList.add("roster");
  const extras = takeaway(visit, () => ({
    calls: { "These marks": readingCalls(`${path}/marks.csv`) },
    downloads: [
      download("Marks", `${path}/marks`, ["csv"]),
      download("Starter script", `${path}/starter`, ["py"]),
    ],
  }));
  const world = h("a", { href: address("worlds", layout.id) }, titleOf(layout));
  const change = button("Change", () => changeForClass(signal, schemas, assignment), ".quiet");
  return workspace(
    heading(
      title,
      ["An assignment on ", world],
      stage,
      button("Delete", discard, ".quiet"),
      release,
    ),
    [
      assignment.old_floor && remarkingCard(visit, path),
      card("Marks", totals, rows.element),
      extras.element,
    ],
    [card(null, h("div.spread", h("h2", "Terms"), change), terms), gradebookCard(path)],
  );
}

function termsOf({ description, due, step_budget, attempts, points, notes }) {
  return [
    description && h("p.description", description),
    h("p", h("span.note", "Due: "), dueText(due)),
    statistics({ Steps: number(step_budget, 1), Attempts: attempts, Points: exactly(points) }),
    notes.map((note) => h("p.warning", note)),
  ];
}

function columns(assignment, extend) {
  const column = (name, title, cell, numeric = true) => ({
    name,
    title,
    cell,
    numeric,
    value: (student) => student[name],
  });
  const outOf = (used, all) => [number(used, 1), h("small", `of ${number(all, 1)}`)];

  function best({ submission, submitted_at, after_release }) {
    if (!submission) return "–";
    return [
      h("a", { href: address("submissions", assignment, { submission }) }, when(submitted_at)),
      after_release && h("small", "after a release"),
    ];
  }

  function terms({ id, name, due, own_terms }) {
    const control = button("Extend", () => extend(id), ".quiet");
    control.ariaLabel = `Extend for ${name}`;
    return [
      h("div.controls", control),
      own_terms.includes("due") && h("small", `until ${when(due)}`),
    ];
  }

  return [
    column(
      "name",
      "Student",
      ({ name, student_id }) => h("div.result", h("b", name), h("small", student_id ?? "no id")),
      false,
    ),
    column("mark", "Mark", ({ mark }) => markText(mark)),
    column("steps_used", "Steps", (student) => outOf(student.steps_used, student.step_budget)),
    column("attempts_used", "Attempts", (student) =>
      outOf(student.attempts_used, student.attempts),
    ),
    column("submitted_at", "Best policy", best, false),
    { title: "Terms", cell: terms },
  ];
}
