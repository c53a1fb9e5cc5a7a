// The list of assignments, and the choice between the teacher's and the student's view of one.

import { Problem, get } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { me } from "../base/person.js";
import { address } from "../base/router.js";
import { exactly, number } from "../base/words.js";
import { allItems } from "../data/catalogue.js";
import { card, heading } from "../parts/page.js";
import { liveTable } from "../parts/table.js";
import { homework } from "./homework.js";
import { marks } from "./marks.js";
import { setting } from "./setting.js";
import { dueText, markText, stageOf } from "./terms.js";

const REFRESH_MS = 10_000;

/**
 * @param {import("../base/router.js").Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export async function assignments(visit) {
  if (!visit.id) return list(visit);
  if (visit.id !== "new")
    return (me.staff ? marks : homework)(
      visit,
      await get(`/assignments/${visit.id}`, visit.signal),
    );
  if (!me.teacher) throw new Problem({ detail: "Only the teacher can set an assignment." });
  return setting(visit);
}

function list(visit) {
  const [rows, message] = [liveTable(columns(), visit), h("p.note")];
  rows.element.hidden = true;
  visit.poll(async () => {
    const items = await allItems("/assignments", {}, visit.signal);
    rows.show(items);
    rows.element.hidden = !items.length;
    fill(message, !items.length && "There are no assignments yet.");
    return REFRESH_MS;
  });
  const about = "Learn a hidden world within a budget of steps, and get an exact mark.";
  const set =
    me.teacher &&
    h("a.button.primary", { href: address("assignments", "new") }, "Set an assignment");
  return h("div.library", heading("Assignments", about, set), card(null, rows.element, message));
}

function columns() {
  const about = (each) => [
    h("a", { href: address("assignments", each.id) }, each.name),
    h("small", `${stageOf(each)} · ${each.due ? "due " : ""}${dueText(each.due)}`),
  ];
  const amount = (title, name) => ({ title, cell: (each) => number(each[name], 1), numeric: true });
  const mark = ({ mark, points }) => [markText(mark), h("small", `of ${exactly(points)}`)];
  const numbers = me.staff
    ? [amount("Steps", "step_budget"), amount("Attempts", "attempts")]
    : [
        amount("Steps left", "steps_left"),
        amount("Attempts left", "attempts_left"),
        { title: "Mark", cell: mark, numeric: true },
      ];
  return [{ title: "Assignment", cell: about }, ...numbers];
}
