// The staff's view of the class: how students join, and each one's work and best results.

import { get, post } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { me } from "../base/person.js";
import { address } from "../base/router.js";
import { count, number } from "../base/words.js";
import { readingCalls } from "../data/calls.js";
import { allAlgorithms } from "../data/catalogue.js";
import { field, form, input, keepTyped } from "../forms/fields.js";
import { card, heading, notes, workspace } from "../parts/page.js";
import { liveTable } from "../parts/table.js";
import { download, takeaway } from "../parts/takeaway.js";
import { codesButton, rosterCard } from "./roster.js";
import { studentControls } from "./student.js";
import { assistantsCard, endOfTermCard } from "./term.js";

const REFRESH_MS = 10_000;

/**
 * @param {import("../base/router.js").Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export async function classroom(visit) {
  const { signal } = visit;
  const [code, size, where] = [h("p.join-code"), h("h2"), h("h2")];
  const controls = (student) => studentControls(student, signal, refresh);
  const students = liveTable(columns(await allAlgorithms(), controls), visit);
  const assistants = assistantsCard(signal, refresh);

  async function refresh() {
    const latest = await get("/class", signal);
    fill(code, latest.join_code);
    shared.hidden = !latest.join_code;
    personal.hidden = !shared.hidden;
    fill(where, `Join at ${latest.address}`);
    fill(size, count(latest.students.length, "student"));
    students.show(latest.students);
    assistants.show(latest.assistants);
  }

  const wanted = input("", { placeholder: "a random one" });
  async function changeCode() {
    await post("/class/code", { code: wanted.value || null });
    changing.reset();
    await refresh();
  }

  const changing = form("Change the code", changeCode, field("code", "New code", wanted));
  keepTyped(visit, "code", changing);
  const shared = h(
    "div.stack.tight",
    code,
    h("p.note", "Students who have joined stay signed in when the code changes."),
    me.teacher && changing,
  );
  const personal = h(
    "div.stack.tight",
    h("p.note", "Each student joins with their personal code, which works once."),
    h("div.row", codesButton()),
  );

  await refresh();
  visit.poll(() => refresh().then(() => REFRESH_MS));
  students.element.classList.add("roster");
  const extras = takeaway(visit, () => ({
    calls: { "The class": readingCalls("/class.csv") },
    downloads: [download("Class", "/class", ["csv"])],
  }));
  return workspace(
    heading(
      "Class",
      "Who ran what, and their best exact result on each world, at its own γ and step cap.",
    ),
    [card(null, size, students.element)],
    [
      h("section.card.early", where, shared, personal),
      me.teacher && [rosterCard(refresh), assistants.element, endOfTermCard(signal, refresh)],
      extras.element,
    ],
  );
}

function columns(algorithms, controls) {
  const total = ({ layouts }, amount) => layouts.reduce((sum, done) => sum + amount(done), 0);
  function tally(name, title, amount, kind) {
    const value = (student) => total(student, amount);
    function cell(student) {
      const text = number(value(student), 1);
      if (!kind || !value(student)) return text;
      const href = address("library", null, { kind, student: student.id });
      return h("a", { href, "aria-label": `${text} ${kind} of ${student.name}` }, text);
    }
    return { name, title, value, numeric: true, cell };
  }

  const teachers = me.teacher ? "your world" : "the teacher's world";
  function result({ layout, layout_name, layout_owner, bests: [best], notes: remarks }, student) {
    const world = h("a", { href: address("worlds", layout) }, layout_name ?? layout);
    const source =
      algorithms.find(({ name }) => name === best?.source)?.title ??
      (best?.source === "own" ? "own policy" : best?.source);
    const grade =
      best &&
      (best.optimal ? h("span.good", "optimal") : `not optimal, gap ${number(best.gap, 3)}`);
    const owners = { null: "built in", teacher: teachers, [student.id]: "their own world" };
    const about = [source, owners[layout_owner] ?? "someone else's world"].filter(Boolean);
    return h(
      "div.result",
      world,
      " ",
      grade,
      h("span.note", ` · ${about.join(" · ")}`),
      notes(remarks),
    );
  }

  // Anybody can make a world that is trivial to solve, so students' own worlds do not count.
  const isSolved = ({ bests, layout_owner }) =>
    bests[0]?.optimal && [null, "teacher"].includes(layout_owner);
  const student = ({ name, student_id, revoked, joined }) =>
    h(
      "div.name",
      h("b", name),
      revoked && h("span.flag", "revoked"),
      h("small", [student_id, !joined && "not joined"].filter(Boolean).join(" · ")),
    );
  return [
    { name: "name", title: "Student", cell: student, value: ({ name }) => name },
    tally("sessions", "Sessions", ({ sessions }) => sessions, "sessions"),
    tally("episodes", "Episodes", ({ episodes, job_episodes }) => episodes + job_episodes),
    tally("jobs", "Jobs", ({ jobs }) => jobs, "jobs"),
    {
      ...tally("solved", "Solved", (done) => (isSolved(done) ? 1 : 0)),
      hint: "Students' own worlds do not count.",
    },
    {
      title: "Best results",
      cell: (student) => student.layouts.map((done) => result(done, student)),
    },
    { title: "Access", cell: controls },
  ];
}
