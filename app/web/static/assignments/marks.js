// The teacher's view of one assignment: the class's marks, its terms, and its release.

import { get, patch } from "../base/api.js";
import { button, fill, h } from "../base/dom.js";
import { me } from "../base/person.js";
import { address, goInstead } from "../base/router.js";
import { exactly, number, percent, titleOf, when } from "../base/words.js";
import { readingCalls } from "../data/calls.js";
import { fieldSchemas, layoutOf } from "../data/catalogue.js";
import { deleteAssignment } from "../data/records.js";
import { card, heading, statistics, workspace } from "../parts/page.js";
import { liveTable } from "../parts/table.js";
import { download, takeaway } from "../parts/takeaway.js";
import { gradebookCard } from "./gradebook.js";
import { remarkingCard } from "./remarking.js";
import {
  KINDS,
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
  let students = [];
  const extend = (id) =>
    changeForStudent(
      signal,
      schemas,
      assignment,
      students.find((each) => each.id === id),
    );
  const rows = liveTable(columns(assignment, extend), visit);
  const [title, stage, totals, terms] = [h("span"), h("span.flag"), h("div"), h("div.stack.tight")];
  const ask = (question, change) =>
    afterAsking(question, (consent) => patch(path, { ...change, ...consent }));
  const release = button("Release", () => {
    if (assignment.draft) return ask("Show it anyway?", { draft: false });
    if (assignment.released) return ask("Open it again?", { released: false });
    return confirm(RELEASE) && ask("Release it anyway?", { released: true });
  });

  async function refresh() {
    [assignment, { students }] = await Promise.all([
      get(path, signal),
      get(`${path}/marks`, signal),
    ]);
    const given = students.flatMap(({ mark }) => mark ?? []);
    const mean = given.length ? given.reduce((sum, mark) => sum + mark) / given.length : null;
    fill(title, assignment.name);
    fill(stage, stageOf(assignment));
    fill(
      release,
      { draft: "Show to students", released: "Open it again" }[assignment.stage] ?? "Release",
    );
    fill(
      totals,
      statistics({
        [assignment.kind === "regret" ? "Finished" : "Submitted"]:
          `${given.length} of ${students.length}`,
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
      ["An assignment on ", world, assignment.own_worlds && ", with a world for each student"],
      stage,
      me.teacher && [button("Delete", discard, ".quiet"), release],
    ),
    [
      me.teacher && assignment.old_floor && remarkingCard(visit, path),
      card("Marks", totals, rows.element),
      extras.element,
    ],
    [
      card(null, h("div.spread", h("h2", "Terms"), me.teacher && change), terms),
      gradebookCard(path),
    ],
  );
}

function termsOf({ kind, description, due, step_budget, attempts, points, notes, ...rest }) {
  return [
    h("p", h("span.note", "Task: "), KINDS[kind]),
    description && h("p.description", description),
    h("p", h("span.note", "Due: "), dueText(due)),
    statistics({
      Steps: number(step_budget, 1),
      Attempts: kind !== "regret" && attempts,
      Rounds: rest.rounds ?? false,
      Points: exactly(points),
      "Full marks from": percent(rest.full_marks),
    }),
    notes.map((note) => h("p.warning", note)),
  ];
}

function columns({ id: assignment, kind }, extend) {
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

  function terms({ id, name, due, own_terms, stage }) {
    if (stage === "released") return h("small", "closed");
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
    kind !== "regret" &&
      column("attempts_used", "Attempts", (student) =>
        outOf(student.attempts_used, student.attempts),
      ),
    kind !== "regret" && column("submitted_at", "Best attempt", best, false),
    { title: "Terms", cell: terms },
  ].filter(Boolean);
}
