// Tables, which may be sorted by a column.

import { fill, h } from "../base/dom.js";

/**
 * @typedef {Object} Column
 * @property {string} title
 * @property {(row: any) => import("../base/dom.js").Child} cell
 * @property {boolean} [numeric]
 * @property {string} [hint] what the figure means
 * @property {string} [name] in a sortable table: the column's name in an order
 * @property {(row: any) => number | string | null | undefined} [value] and what it sorts by
 */

const numeric = (column) => (column.numeric ? ".numeric" : "");
const bodyRows = (columns, rows) =>
  rows.map((row) =>
    h(
      "tr",
      columns.map((column) => h(`td${numeric(column)}`, column.cell(row))),
    ),
  );
const framed = (heads, body) => h("div.scrolling", h("table", h("thead", h("tr", heads)), body));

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
 * A table whose order is kept in the address, as `sort=NAME` or, descending, `sort=-NAME`.
 * @param {Column[]} columns
 * @param {import("../base/router.js").Visit} visit
 * @param {() => void} [onSort]
 * @returns {{element: HTMLElement, show: (rows: any[]) => void, sorted: () => any[]}}
 */
export function sortableTable(columns, visit, onSort = () => {}) {
  const body = h("tbody");
  let rows = [];

  const heads = columns.map((column) => {
    const label = column.value
      ? h("button", { onclick: () => sortBy(column.name) }, column.title)
      : column.title;
    return h(`th${numeric(column)}`, { title: column.hint }, label);
  });

  function sortBy(name) {
    visit.remember({ sort: visit.params.sort === name ? `-${name}` : name });
    show(rows);
    onSort();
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
    fill(body, bodyRows(columns, sorted()));
  }

  return { element: framed(heads, body), show, sorted };
}
