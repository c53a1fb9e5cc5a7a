// The library: all of a person's jobs, sessions and worlds, to search, rename and delete.

import { button, fill, h } from "../base/dom.js";
import { refreshAll } from "../base/pace.js";
import { controls, me } from "../base/person.js";
import { address, go } from "../base/router.js";
import { studentNames } from "../data/catalogue.js";
import { input } from "../forms/fields.js";
import { askForName } from "../forms/rename.js";
import { KINDS, followList, statusOf } from "../parts/lists.js";
import { card, heading, switcher } from "../parts/page.js";
import { liveTable } from "../parts/table.js";

const PAGE_SIZE = 20;

/**
 * @param {import("../base/router.js").Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export async function library(visit) {
  const chosen = Object.hasOwn(KINDS, visit.params.kind) ? visit.params.kind : "jobs";
  const kind = KINDS[chosen];
  const rows = liveTable(columns(visit, kind), visit);
  const [message, pageNumber] = [h("p.note", { role: "status" }), h("span.note")];
  const cursors = () => visit.kept.cursors ?? []; // One for each page after the first.
  let nextCursor = null;

  function turnTo(list) {
    visit.keep({ cursors: list });
    refreshAll();
  }

  function filter(changes) {
    visit.remember(changes);
    turnTo([]);
  }

  const search = input(visit.params.search, {
    type: "search",
    maxlength: 100,
    placeholder: "Search",
    "aria-label": "Search",
    oninput: () => filter({ search: search.value || null }),
  });
  // The gallery has the students' worlds.
  const student = (me.staff && visit.params.student) || null;
  const whose = student && ((await studentNames(visit.signal)).get(student) ?? "This student");
  const offersStudents = me.lab && me.staff && chosen !== "worlds" && !student;
  const students = h("input", {
    type: "checkbox",
    checked: offersStudents && "students" in visit.params,
    onchange: () => filter({ students: students.checked ? 1 : null }),
  });
  const newer = button("Newer", () => turnTo(cursors().slice(0, -1)));
  const older = button("Older", () => nextCursor && turnTo([...cursors(), takeCursor()]));
  const pager = h("div.spread", { hidden: true }, newer, pageNumber, older);

  /** A cursor is used only once, so that a double click turns only one page. */
  function takeCursor() {
    const cursor = nextCursor;
    nextCursor = null;
    return cursor;
  }

  function show(entries, cursor) {
    if (!entries.length && cursors().length) return turnTo(cursors().slice(0, -1));
    nextCursor = cursor;
    rows.show(entries);
    rows.element.hidden = !entries.length;
    const none = search.value
      ? "Nothing matches this search."
      : `${student ? `${whose} has` : "You have"} no ${kind.title.toLowerCase()}.`;
    fill(message, !entries.length && none);
    fill(pageNumber, `Page ${cursors().length + 1}`);
    newer.ariaDisabled = String(!cursors().length);
    older.ariaDisabled = String(!cursor);
    pager.hidden = !cursor && !cursors().length;
  }

  const filters = () => ({
    search: search.value,
    owner: student ?? (students.checked ? null : me.id),
    cursor: cursors().at(-1),
    limit: PAGE_SIZE,
  });
  followList(visit, kind, filters, show);
  rows.element.hidden = true;
  const titles = Object.fromEntries(Object.entries(KINDS).map(([key, { title }]) => [key, title]));
  const tabs = switcher("Kind", titles, chosen, (key) =>
    go("library", null, { kind: key, student }),
  );
  const tools = h(
    "div.row.search",
    offersStudents && h("label.chip", students, "Include students"),
    search,
  );
  return h(
    "div.library",
    student
      ? heading(`The work of ${whose}`, h("a", { href: address("class") }, "Back to the class"))
      : heading("Library", "Everything that you have run or saved, newest first."),
    card(null, h("div.spread", tabs, tools), rows.element, message, pager),
  );
}

function columns({ signal }, kind) {
  const about = ({ href, title, details }) => [
    href ? h("a", { href }, title) : h("b", title),
    h("small", details),
  ];

  function actions({ id, name, title, record }) {
    if (!controls(record)) return null;
    const rename = button("Rename", () => askForName(signal, `${kind.path}/${id}`, name), ".quiet");
    const remove = button("Delete", () => kind.remove(record), ".quiet");
    for (const each of [rename, remove]) each.ariaLabel = `${each.textContent} ${title}`;
    return h("div.controls", rename, remove);
  }

  return [
    { title: "Name", cell: (entry) => [about(entry), statusOf(entry)] },
    { title: "Actions", cell: actions, numeric: true },
  ];
}
