// Filling in the marks of a gradebook that Canvas or Moodle exported.

import { getFile, query, request } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { count } from "../base/words.js";
import { attempt, invalid } from "../forms/errors.js";
import { field, form, select } from "../forms/fields.js";
import { fileField } from "../forms/files.js";
import { card, notes } from "../parts/page.js";
import { save } from "../parts/takeaway.js";

const COLUMNS = { id_column: "Column with the students' ids", mark_column: "Column to fill in" };

/**
 * @param {string} path the assignment's
 * @returns {HTMLElement}
 */
export function gradebookCard(path) {
  const [file, choices, report] = [
    fileField("The CSV from Canvas or Moodle"),
    h("div.stack.tight"),
    h("div.stack.tight", { role: "status" }),
  ];
  const lists = {};
  const inspect = (body, columns = {}) =>
    request("POST", `${path}/gradebook${query(columns)}`, { body });

  async function offerColumns() {
    fill(report);
    fill(choices);
    const { columns } = await inspect((await file.read()).body);
    const options = [["", "choose…"], ...columns.filter(Boolean).map((name) => [name, name])];
    for (const name of Object.keys(COLUMNS)) lists[name] = select(options, lists[name]?.value);
    fill(
      choices,
      Object.entries(COLUMNS).map(([name, label]) => field(name, label, lists[name])),
    );
  }

  async function submit() {
    const { name, body } = await file.read();
    if (!choices.firstChild) await offerColumns();
    const missing = Object.keys(COLUMNS).find((each) => !lists[each].value);
    if (missing) throw invalid(missing, "Choose a column.");
    const columns = { id_column: lists.id_column.value, mark_column: lists.mark_column.value };
    fill(report);
    const { matching } = await inspect(body, columns);
    await save(
      () => getFile(`${path}/marks.csv${query(columns)}`, body),
      name.replace(/(\.csv)?$/i, " with marks.csv"),
    );
    fill(report, matchingOf(matching));
  }

  const element = form("Fill in and download", submit, file.element, choices);
  file.control.addEventListener("change", () => attempt(element, offerColumns));
  return card("Gradebook", element, report);
}

function matchingOf({ filled, unmatched_students, unmatched_rows, not_submitted, notes: remarks }) {
  const student = ({ name, student_id }) => `${name} (${student_id ?? "no id"})`;
  const row = ({ row, label, id }) => `row ${row}: ${label} (${id || "no id"})`;
  const list = (title, entries) =>
    entries.length > 0 &&
    h(
      "div.warning",
      h("b", title),
      h(
        "ul",
        entries.map((each) => h("li", each)),
      ),
    );
  return [
    h("p", `The file has ${count(filled, "mark")} filled in. Everything else is unchanged.`),
    list(
      "Students on no row. You can correct their ids under Class.",
      unmatched_students.map(student),
    ),
    list("Rows with no student", unmatched_rows.map(row)),
    list("Students who have not submitted", not_submitted.map(student)),
    notes(remarks),
  ];
}
