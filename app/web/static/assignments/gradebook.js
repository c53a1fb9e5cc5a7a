// Filling in the marks of a gradebook, after showing the teacher what would change.

import { getFile, query, request } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { count } from "../base/words.js";
import { attempt, invalid } from "../forms/errors.js";
import { field, form, select } from "../forms/fields.js";
import { fileField } from "../forms/files.js";
import { card, notes } from "../parts/page.js";
import { table } from "../parts/table.js";
import { save } from "../parts/takeaway.js";

const COLUMNS = { id_column: "Column with the students' ids", mark_column: "Column to fill in" };

/** A box that the teacher must tick to go on. It is hidden until there is a reason to ask. */
function consent(name, label) {
  const box = h("input", { type: "checkbox" });
  const attributes = { "data-field": name, hidden: true };
  const element = h("div.field", attributes, h("label.chip", box, h("span", label)));

  function reset() {
    box.checked = false;
    element.hidden = true;
  }

  return { element, reset, read: () => box.checked || null };
}

/**
 * @param {string} path the assignment's
 * @returns {HTMLElement}
 */
export function gradebookCard(path) {
  const [file, choices, report] = [
    fileField("Your gradebook, as CSV"),
    h("div.stack.tight"),
    h("div.stack.tight", { role: "status" }),
  ];
  const scale = consent("scale", "Scale the marks");
  const acceptNames = consent("accept_names", "Fill these rows in anyway");
  const lists = {};
  const missing = () => Object.keys(COLUMNS).find((name) => !lists[name].value);
  const chosen = () => ({
    id_column: lists.id_column.value,
    mark_column: lists.mark_column.value,
    scale: scale.read(),
  });
  const inspect = async (fields) =>
    request("POST", `${path}/gradebook${query(fields)}`, { body: (await file.read()).body });

  async function offerColumns() {
    fill(report);
    fill(choices);
    const { columns } = await inspect({});
    const options = [["", "choose…"], ...columns.filter(Boolean).map((name) => [name, name])];
    for (const name of Object.keys(COLUMNS)) lists[name] = select(options, lists[name]?.value);
    fill(
      choices,
      Object.entries(COLUMNS).map(([name, label]) => field(name, label, lists[name])),
    );
    await previewAfresh();
  }

  function previewAfresh() {
    scale.reset();
    acceptNames.reset();
    return preview();
  }

  async function preview() {
    fill(report);
    if (missing()) return;
    const asked = chosen();
    const { matching } = await inspect(asked).catch(blame);
    if (query(asked) !== query(chosen())) return;
    acceptNames.element.hidden = !matching.rows.some((row) => row.names_differ && row.new_mark);
    fill(report, matchingOf(matching));
  }

  function blame(error) {
    if (error.code === "other_points") scale.element.hidden = false;
    if (!["other_points", "names_differ"].includes(error.code)) throw error;
    throw invalid(error.errors[0].field, error.message.replace("give `", "tick `"));
  }

  async function submit() {
    const { name, body } = await file.read();
    if (!choices.firstChild) await offerColumns();
    if (missing()) throw invalid(missing(), "Choose a column.");
    await preview(); // Marks and ids may have changed since it was shown.
    const fields = { ...chosen(), accept_names: acceptNames.read() };
    const filled = await getFile(`${path}/marks.csv${query(fields)}`, body).catch(blame);
    await save(
      async () => filled,
      name.replace(/(\.\w{3})?$/, (end) => ` with marks${end || ".csv"}`),
    );
  }

  const parts = [file.element, choices, scale.element, report, acceptNames.element];
  const element = form("Fill in and download", submit, parts);
  file.control.addEventListener("change", () => attempt(element, offerColumns));
  choices.addEventListener("change", () => attempt(element, previewAfresh));
  scale.element.addEventListener("change", () => attempt(element, preview));
  return card("Gradebook", element);
}

const CHANGES = [
  { title: "Row", cell: ({ row, name }) => h("div.name", name ?? `row ${row}`) },
  {
    title: "Student",
    cell: ({ student, names_differ }) =>
      h("div.name", student.name, names_differ && h("span.flag", "another name")),
  },
  { title: "Old", cell: (row) => row.old_mark, numeric: true },
  { title: "New", cell: (row) => row.new_mark ?? h("span.note", "kept"), numeric: true },
];

function matchingOf(matching) {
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
  const doubtfulFirst = matching.rows.toSorted((a, b) => b.names_differ - a.names_differ);
  return [
    h("p", `The file gets ${count(matching.filled, "mark")}. Everything else stays unchanged.`),
    doubtfulFirst.length > 0 && h("div.changes", table(CHANGES, doubtfulFirst)),
    list(
      "Students on no row. The teacher can correct their ids under Class.",
      matching.unmatched_students.map(student),
    ),
    list("Rows with no student", matching.unmatched_rows.map(row)),
    notes(matching.notes),
  ];
}
