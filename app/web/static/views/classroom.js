// The teacher's view: the join code, each student's best results, and their tokens.

import { get, post, remove } from "../base/api.js";
import { button, fill, h } from "../base/dom.js";
import { me } from "../base/person.js";
import { address } from "../base/router.js";
import { count, number } from "../base/words.js";
import { readingCalls } from "../data/calls.js";
import { allAlgorithms } from "../data/catalogue.js";
import { field, form, input, keepTyped, openDialog } from "../forms/fields.js";
import { askForName } from "../forms/rename.js";
import { card, heading, notes, workspace } from "../parts/page.js";
import { liveTable } from "../parts/table.js";
import { download, takeaway } from "../parts/takeaway.js";
import { tokenBox } from "./join.js";

const REFRESH_MS = 10_000;

/**
 * @param {import("../base/router.js").Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export async function classroom(visit) {
  const [code, size, where] = [h("p.join-code"), h("h2"), h("h2")];
  const students = liveTable(columns(await allAlgorithms(), controls), visit);

  async function refresh() {
    const latest = await get("/class", visit.signal);
    fill(code, latest.join_code ?? "none");
    fill(where, `Join at ${latest.address}`);
    fill(size, count(latest.students.length, "student"));
    students.show(latest.students);
  }

  function correctId(id) {
    const { name, student_id } = students.sorted().find((each) => each.id === id);
    const what = { title: `The id of ${name}`, name: "student_id", label: "As in your gradebook" };
    askForName(visit.signal, `/class/students/${id}`, student_id, what);
  }

  function controls({ id, name, revoked }) {
    const path = `/class/students/${id}/token`;

    async function reissue() {
      if (!confirm(`Give ${name} a new token? Their old one will stop working.`)) return;
      const { token } = await post(path);
      openDialog(visit.signal, `A new token for ${name}`, tokenBox(token));
      await refresh();
    }

    async function revoke() {
      if (!confirm(`Revoke the token of ${name} and cancel their jobs? Their results will stay.`))
        return;
      await remove(path);
      await refresh();
    }

    return h(
      "div.controls.stacked",
      button("Change id", () => correctId(id), ".quiet"),
      button("New token", reissue, ".quiet"),
      !revoked && button("Revoke", revoke, ".quiet"),
    );
  }

  const wanted = input("", { placeholder: "a random one" });
  async function changeCode() {
    await post("/class/code", { code: wanted.value || null });
    changing.reset();
    await refresh();
  }

  await refresh();
  visit.poll(() => refresh().then(() => REFRESH_MS));
  students.element.classList.add("roster");
  const extras = takeaway(visit, () => ({
    calls: { "The class": readingCalls("/class.csv") },
    downloads: [download("Class", "/class", ["csv"])],
  }));
  const changing = form("Change the code", changeCode, field("code", "New code", wanted));
  keepTyped(visit, "code", changing);
  const joining = h(
    "section.card.early",
    where,
    code,
    h("p.note", "Students who have joined stay signed in when the code changes."),
    changing,
  );
  return workspace(
    heading(
      "Class",
      "Who ran what, and their best exact result on each world, at its own γ and step cap.",
    ),
    [card(null, size, students.element)],
    [joining, extras.element],
  );
}

function columns(algorithms, controls) {
  const total = ({ layouts }, amount) => layouts.reduce((sum, done) => sum + amount(done), 0);
  function tally(name, title, amount) {
    const value = (student) => total(student, amount);
    return { name, title, value, numeric: true, cell: (student) => number(value(student), 1) };
  }

  function result({ layout, layout_name, layout_owner, bests: [best], notes: remarks }, student) {
    const world = h("a", { href: address("worlds", layout) }, layout_name ?? layout);
    const source =
      algorithms.find(({ name }) => name === best?.source)?.title ??
      (best?.source === "own" ? "own policy" : best?.source);
    const grade =
      best &&
      (best.optimal ? h("span.good", "optimal") : `not optimal, gap ${number(best.gap, 3)}`);
    const owners = { null: "built in", [me.id]: "your world", [student.id]: "their own world" };
    const about = [source, owners[layout_owner] ?? "another student's world"].filter(Boolean);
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
    bests[0]?.optimal && [null, me.id].includes(layout_owner);
  const student = ({ name, student_id, revoked }) =>
    h("div.name", h("b", name), revoked && h("span.flag", "revoked"), h("small", student_id));
  return [
    { name: "name", title: "Student", cell: student, value: ({ name }) => name },
    tally("episodes", "Episodes", ({ episodes, job_episodes }) => episodes + job_episodes),
    tally("jobs", "Jobs", ({ jobs }) => jobs),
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
