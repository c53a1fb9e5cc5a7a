// The teacher's view: the join code, each student's best results, and their tokens.

import { get, post, remove } from "../base/api.js";
import { button, fill, h } from "../base/dom.js";
import { address } from "../base/router.js";
import { count, exactly, number } from "../base/words.js";
import { classCalls } from "../data/calls.js";
import { allAlgorithms } from "../data/catalogue.js";
import { field, form, input, keepTyped, openDialog } from "../forms/fields.js";
import { card, heading, workspace } from "../parts/page.js";
import { liveTable } from "../parts/table.js";
import { download, takeaway } from "../parts/takeaway.js";
import { tokenBox } from "./join.js";

const REFRESH_MS = 10_000;

/**
 * @param {import("../base/router.js").Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export async function classroom(visit) {
  const [code, size] = [h("p.join-code"), h("h2")];
  const students = liveTable(columns(await allAlgorithms(), controls), visit);

  async function refresh() {
    const latest = await get("/class", visit.signal);
    fill(code, latest.join_code ?? "none");
    fill(size, count(latest.students.length, "student"));
    students.show(latest.students);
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
      "div.controls",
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
  const extras = takeaway(visit, () => ({
    calls: { "The class": classCalls() },
    downloads: [download("Class", "/class", ["csv"])],
  }));
  const changing = form("Change the code", changeCode, field("code", "New code", wanted));
  keepTyped(visit, "code", changing);
  const joining = h(
    "section.card.early",
    h("h2", `Join at ${location.host}`),
    code,
    h("p.note", "Students who have joined stay signed in when the code changes."),
    changing,
  );
  return workspace(
    heading("Class", "Who ran what, and their best exact result on each world."),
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

  function result({ layout, layout_name, bests: [best] }) {
    const world = h("a", { href: address("worlds", layout) }, layout_name ?? layout);
    if (!best) return h("div.result", world);
    const source = algorithms.find(({ name }) => name === best.source)?.title ?? "own policy";
    const grade = best.optimal ? h("span.good", "optimal") : `gap ${number(best.gap, 3)}`;
    return h(
      "div.result",
      world,
      " ",
      grade,
      h("span.note", ` · ${source}, γ ${exactly(best.gamma)}`),
    );
  }

  const student = ({ name, revoked }) => [h("b", name), revoked && h("span.flag", "revoked")];
  return [
    { name: "name", title: "Student", cell: student, value: ({ name }) => name },
    tally("episodes", "Episodes", ({ episodes }) => episodes),
    tally("jobs", "Jobs", ({ jobs }) => jobs),
    tally("solved", "Solved", ({ bests }) => Number(bests[0]?.optimal ?? false)),
    { title: "Best results", cell: ({ layouts }) => layouts.map(result) },
    { title: "Access", cell: controls },
  ];
}
