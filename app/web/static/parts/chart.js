// A chart whose axes can be set, by typing or by dragging. The server fits the other limits, and
// a download takes the same query, so the file has the same axes as the screen.

import { button, fill, h } from "../base/dom.js";
import { attempt, readAll } from "../forms/errors.js";
import { numberField } from "../forms/fields.js";
import { notes } from "./page.js";
import { Plot } from "./plot.js";

const LIMITS = { xmin: "Left", xmax: "Right", ymin: "Bottom", ymax: "Top" };

/**
 * @typedef {Object} Chart
 * @property {HTMLElement} element
 * @property {Plot} plot
 * @property {(...fields: string[]) => void} forget lets the server choose these again
 * @property {(fetch: (fields: Object) => Promise<{lines: Object[], axes: Object}>) =>
 *   Promise<void>} draw `fetch` gets the query fields that set the axes. If the server refuses
 *   them, the reason is shown beside their boxes, and the chart stays as it was
 */

/**
 * @param {import("../base/router.js").Visit} visit the settings are kept in its address
 * @param {string} prefix of their names there
 * @param {() => void} redraw called when they have changed
 * @returns {Chart}
 */
export function chart(visit, prefix, redraw) {
  const kept = (name) => visit.params[prefix + name] ?? null;
  const boxes = Object.entries(LIMITS).map(([name, label]) => {
    const box = numberField(name, label, { type: "number" }, { text: kept(name) });
    box.control.addEventListener("change", () => change({ [name]: box.control.value || null }));
    return { name, ...box };
  });
  const log = h("input", {
    type: "checkbox",
    onchange: () => change({ log: String(log.checked) }),
  });
  const every = [...Object.keys(LIMITS), "log"];
  const reset = () => change(unset(Object.keys(LIMITS)));
  const settings = h(
    "details.axes",
    { open: every.some(kept) },
    h("summary", "Axes"),
    h(
      "div.fields",
      boxes.map(({ element }) => element),
      h("label.chip", log, "Log scale"),
      button("Reset", () => change(unset(every)), ".quiet"),
    ),
  );
  const plot = new Plot(visit.signal, (limits) => (limits ? change(limits) : reset()));
  const remarks = h("div");
  const element = h("div.stack.tight", plot.element, remarks, h("div.errors"), settings);

  function remember(changes) {
    for (const { name, control } of boxes) if (name in changes) control.value = changes[name] ?? "";
    const entries = Object.entries(changes).map(([name, value]) => [prefix + name, value]);
    visit.remember(Object.fromEntries(entries));
  }

  function change(changes) {
    remember(changes);
    redraw();
  }

  async function draw(fetch) {
    const limits = readAll(boxes).map((limit, index) => [boxes[index].name, limit]);
    const { lines, axes } = await fetch({ ...Object.fromEntries(limits), log: kept("log") });
    log.checked = axes.log;
    fill(remarks, notes(axes.notes));
    await plot.show(lines, axes);
  }

  return {
    element,
    plot,
    forget: (...names) => remember(unset(names)),
    draw: (fetch) => attempt(element, () => draw(fetch), { reveal: false }),
  };
}

const unset = (names) => Object.fromEntries(names.map((name) => [name, null]));
