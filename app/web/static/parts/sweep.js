// The card that draws a sweep's statistic against one of its parameters.

import { get, query } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { oneAtATime } from "../base/pace.js";
import { field, select } from "../forms/fields.js";
import { chart } from "./chart.js";
import { card } from "./page.js";
import { download } from "./takeaway.js";

/**
 * @param {import("../base/router.js").Visit} visit the choices are kept in its address
 * @param {Object} job
 * @param {{name: string, title: string}[]} statistics those to choose from
 * @param {() => void} onDraw called when `download` has changed
 * @returns {{element: HTMLElement, show: () => Promise<void>,
 *   download: () => import("./takeaway.js").Download | false}}
 */
export function sweepCard(visit, { id }, statistics, onDraw) {
  const [path, figure] = [`/jobs/${id}/sweep`, chart(visit, "study_", () => show())];
  const choices = h("div.row");
  let drawn = null; // The query that gives the lines on screen.

  function chooser(axis, label, options, chosen) {
    function onchange({ target }) {
      visit.remember({ [axis]: target.value });
      figure.forget(`${axis}min`, `${axis}max`);
      show();
    }
    return field(axis, label, select(options, chosen, { onchange }));
  }

  async function fetchLines(settings) {
    const asked = { x: visit.params.x, y: visit.params.y, ...settings };
    const { lines, x, y, parameters, ...axes } = await get(`${path}${query(asked)}`, visit.signal);
    const titles = statistics.map(({ name, title }) => [name, title]);
    if (drawn?.x !== x || drawn?.y !== y)
      fill(
        choices,
        chooser("y", "Statistic", titles, y),
        chooser("x", "Against", Object.entries(parameters), x),
      );
    drawn = { ...asked, x, y };
    onDraw();
    const styled = lines.map(({ label, x, ...band }, index) => ({
      label: label || axes.y_label,
      x,
      band,
      ...axes.styles[index],
      sizes: axes.x_names.length ? x.map(() => 9) : undefined, // A line would suggest an order.
    }));
    return { lines: styled, axes };
  }

  const show = oneAtATime(() => figure.draw(fetchLines));
  return {
    element: card(null, h("div.spread", h("h2", "Parameter study"), choices), figure.element),
    show,
    download: () =>
      drawn !== null && download("Parameter study", path, ["png", "svg", "csv"], drawn),
  };
}
