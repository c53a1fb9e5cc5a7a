// Making the class's roster from a gradebook, and handing out the students' personal codes.

import { getFile, query, request } from "../base/api.js";
import { button, fill, h } from "../base/dom.js";
import { count } from "../base/words.js";
import { attempt, invalid } from "../forms/errors.js";
import { field, form, select } from "../forms/fields.js";
import { fileField } from "../forms/files.js";
import { card, notes } from "../parts/page.js";
import { table } from "../parts/table.js";
import { save } from "../parts/takeaway.js";

const ROWS_SHOWN = 5;

/** @returns {HTMLElement} */
export const codesButton = () =>
  button("Download the codes", () => save(() => getFile("/class/roster.csv"), "roster.csv"));

/**
 * @param {() => Promise<unknown>} onAdded
 * @returns {HTMLElement}
 */
export function rosterCard(onAdded) {
  const [file, choices, report] = [
    fileField("Your gradebook, as CSV"),
    h("div.stack.tight"),
    h("div.stack.tight", { role: "status" }),
  ];
  let lists = [];

  async function send(method, path) {
    const [id, ...names] = lists.map(({ value }) => value || null);
    const columns = { id_column: id, name_column: names.filter(Boolean) };
    return request(method, `${path}${query(columns)}`, { body: (await file.read()).body });
  }

  async function offerColumns() {
    lists = [];
    fill(choices);
    fill(report);
    const { columns, name_columns } = await send("POST", "/class/roster/preview");
    const named = columns.filter(Boolean).map((name) => [name, name]);
    const list = (none, chosen) => select([["", none], ...named], chosen);
    lists = [list("choose…"), list("choose…", name_columns[0]), list("none", name_columns[1])];
    fill(
      choices,
      field("id_column", "Column with the students' ids", lists[0]),
      field("name_column", "Column with their names", lists[1]),
      field("name_column.1", "Column with the rest of their names", lists[2]),
    );
  }

  async function preview() {
    fill(report);
    if (!lists[0].value) return;
    const asked = String(lists.map(({ value }) => value));
    const { rows, added, notes: remarks } = await send("POST", "/class/roster/preview");
    if (asked !== String(lists.map(({ value }) => value))) return;
    const columns = ["Name", "Id"].map((title, index) => ({ title, cell: (row) => row[index] }));
    fill(
      report,
      h("p", `This would add ${count(added, "student")}. The roster begins:`),
      table(columns, rows.slice(0, ROWS_SHOWN)),
      notes(remarks),
    );
  }

  async function submit() {
    if (!lists.length) await offerColumns();
    if (!lists[0].value) throw invalid("id_column", "Choose a column.");
    const { added, notes: remarks } = await send("PUT", "/class/roster");
    fill(report, h("p", `Added ${count(added, "student")}.`), notes(remarks));
    await onAdded();
  }

  const element = form("Add to the roster", submit, file.element, choices, report);
  file.control.addEventListener("change", () => attempt(element, offerColumns));
  choices.addEventListener("change", () => attempt(element, preview));
  const about = "Each row becomes a student with a personal code. The shared code stops working.";
  return card("Roster", h("p.note", about), element);
}
