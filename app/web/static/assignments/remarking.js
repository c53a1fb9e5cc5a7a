// For an assignment with an old floor: the marks that the present floor would change.

import { get, post } from "../base/api.js";
import { button, fill, h } from "../base/dom.js";
import { refreshAll } from "../base/pace.js";
import { count } from "../base/words.js";
import { card } from "../parts/page.js";
import { liveTable } from "../parts/table.js";
import { markText } from "./terms.js";

const REFRESH_MS = 60_000;
const COLUMNS = [
  { title: "Student", cell: ({ name, student_id }) => [name, h("small", student_id)] },
  { title: "Mark now", cell: ({ old_mark }) => markText(old_mark), numeric: true },
  { title: "New mark", cell: ({ new_mark }) => markText(new_mark), numeric: true },
];

/**
 * @param {import("../base/router.js").Visit} visit
 * @param {string} path the assignment's
 * @returns {HTMLElement}
 */
export function remarkingCard(visit, path) {
  const [rows, summary] = [liveTable(COLUMNS, visit), h("p", "Finding the present floor…")];
  const apply = button("Mark again", remark);
  const element = card("With the present floor", summary, rows.element, h("div.row", apply));
  rows.element.hidden = apply.hidden = true;

  async function remark() {
    if (!confirm("Mark every submission again? Students will see their old and new marks.")) return;
    await post(`${path}/remark`);
    element.hidden = true;
    refreshAll();
  }

  visit.poll(async () => {
    try {
      const { students } = await get(`${path}/remark`, visit.signal);
      fill(summary, `${count(students.length, "mark")} would change.`);
      rows.show(students);
      [rows.element.hidden, apply.hidden] = [!students.length, false];
    } catch (error) {
      if (error.code !== "unsuitable_layout") throw error;
      fill(summary, `The marks stay as they are, because now ${error.message}.`);
    }
    return REFRESH_MS;
  });
  return element;
}
