// Tables, which may be sorted by a column.

import { fill, h } from "../base/dom.js";

/**
 * @typedef {Object} Column
 * @property {string} title
 * @property {(row: any) => import("../base/dom.js").Child} cell
 * @property {boolean} [numeric]
 * @property {string} [hint] what the statistic means
 * @property {string} [name] in a sortable table: the column's name in an order
 * @property {(row: any) => number | string | null | undefined} [value] and what it sorts by
 */

const numeric = (column) => (column.numeric ? ".numeric" : "");
const cellsOf = (columns, row) =>
  columns.map((column) =>
    h(`td${numeric(column)}`, { "data-title": column.title }, column.cell(row)),
  );
const bodyRows = (columns, rows) => rows.map((row) => h("tr", cellsOf(columns, row)));

/** The frame takes the keyboard focus, so that a wide table can be scrolled with the arrow keys. */
const framed = (heads, body) =>
  h("div.scrolling", { tabindex: 0 }, h("table", h("thead", h("tr", heads)), body));

/**
 * @param {Column[]} columns
 * @param {any[]} rows
 * @returns {HTMLElement}
 */
export function table(columns, rows) {
  const heads = columns.map((column) => h(`th${numeric(column)}`, column.title));
  return framed(heads, h("tbody", bodyRows(columns, rows)));
}

/**
 * A table whose rows change. Each row needs an `id`. The order is kept in the address, as
 * `sort=NAME` or, descending, `sort=-NAME`.
 * @param {Column[]} columns
 * @param {import("../base/router.js").Visit} visit
 * @returns {{element: HTMLElement, show: (rows: any[]) => void}}
 */
export function liveTable(columns, visit) {
  const body = h("tbody");
  let [rows, drawnIds] = [[], null];

  const heads = columns.map((column) => {
    const label = column.value
      ? h("button", { onclick: () => sortBy(column.name) }, column.title)
      : column.title;
    return h(`th${numeric(column)}`, { title: column.hint }, label);
  });

  function sortBy(name) {
    visit.remember({ sort: visit.params.sort === name ? `-${name}` : name });
    show(rows);
  }

  function directionOf({ name }) {
    return name && { [name]: "ascending", [`-${name}`]: "descending" }[visit.params.sort];
  }

  function sorted() {
    const column = columns.find(directionOf);
    if (!column) return rows;
    const sign = directionOf(column) === "ascending" ? 1 : -1;
    return rows.toSorted((one, other) => {
      const [a, b] = [column.value(one) ?? null, column.value(other) ?? null];
      if (a === null || b === null) return (a === null) - (b === null); // Unknowns go last.
      return sign * (typeof a === "string" ? a.localeCompare(b, "en", { numeric: true }) : a - b);
    });
  }

  function show(latest) {
    rows = latest;
    heads.forEach((head, index) => (head.ariaSort = directionOf(columns[index]) ?? null));
    const ids = String(sorted().map(({ id }) => id));
    if (ids === drawnIds) sorted().forEach(updateRow);
    else fill(body, bodyRows(columns, sorted()));
    drawnIds = ids;
  }

  /** Cells that have not changed are left alone, so that a click on one of them is not lost. */
  function updateRow(row, index) {
    cellsOf(columns, row).forEach((cell, column) => {
      const old = body.rows[index].cells[column];
      if (!old.isEqualNode(cell)) fill(old, [...cell.childNodes]);
    });
  }

  return { element: framed(heads, body), show };
}
