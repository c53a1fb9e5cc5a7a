// The card that draws a sweep's statistic against one of its parameters.

import { get, query } from "../base/api.js";
import { h } from "../base/dom.js";
import { oneAtATime } from "../base/pace.js";
import { symbolOf } from "../base/words.js";
import { attempt } from "../forms/errors.js";
import { field, select } from "../forms/fields.js";
import { card } from "./page.js";
import { COLOURS, Plot } from "./plot.js";
import { download } from "./takeaway.js";

/**
 * @param {import("../base/router.js").Visit} visit the choice is kept in its address
 * @param {Object} job
 * @param {{name: string, title: string}[]} statistics those to choose from
 * @returns {{element: HTMLElement, show: () => Promise<void>,
 *   download: () => import("./takeaway.js").Download}}
 */
export function sweepCard(visit, { id, spec }, statistics) {
  const [path, plot, errors] = [`/jobs/${id}/sweep`, new Plot(visit.signal), h("div.errors")];
  const swept = Object.keys(spec.sweep).filter((name) => spec.sweep[name].length > 1);
  const numeric = swept.find((name) => spec.sweep[name].every(Number.isFinite));

  function chooser(axis, options, usual) {
    function onchange({ target }) {
      visit.remember({ [axis]: target.value });
      show();
    }
    return select(options, visit.params[axis] ?? usual, { onchange });
  }

  const x = chooser(
    "x",
    swept.map((name) => [name, symbolOf(name)]),
    numeric,
  );
  const y = chooser(
    "y",
    statistics.map(({ name, title }) => [name, title]),
  );
  const chosen = () => ({ x: x.value, y: y.value });

  async function draw() {
    const { lines, ...axes } = await get(`${path}${query(chosen())}`, visit.signal);
    const styled = lines.map(({ label, x, ...band }, index) => ({
      label: label || axes.y_label,
      x,
      band,
      colour: COLOURS[index % COLOURS.length],
      dashed: index >= COLOURS.length,
      sizes: axes.x_names.length ? x.map(() => 9) : undefined, // A line would suggest an order.
    }));
    plot.element.hidden = false;
    await plot.show(styled, axes);
  }

  const show = oneAtATime(async () => {
    plot.element.hidden = !(await attempt(figure, draw, { reveal: false }));
  });
  const figure = h("div", errors, plot.element);
  const choices = h("div.row", field("y", "Statistic", y), field("x", "Against", x));
  return {
    element: card(null, h("div.spread", h("h2", "Parameter study"), choices), figure),
    show,
    download: () => download("Parameter study", path, ["png", "svg", "csv"], chosen()),
  };
}
