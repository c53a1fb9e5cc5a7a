// The card that draws a kept table, such as a linear learner's weights, over the first run.

import { get, query } from "../base/api.js";
import { h } from "../base/dom.js";
import { oneAtATime } from "../base/pace.js";
import { capitalised } from "../base/words.js";
import { chart } from "./chart.js";
import { download } from "./takeaway.js";

/**
 * @param {import("../base/router.js").Visit} visit its axes are kept in the address
 * @param {string} path of the job
 * @param {{name: string, variant: number}} table
 * @param {() => void} onDraw called when `download` has changed
 * @returns {{element: HTMLElement, show: () => Promise<void>, mark: (x: number) => void,
 *   download: () => import("./takeaway.js").Download | false}}
 */
export function historyCard(visit, path, { name, variant }, onDraw) {
  const [route, title] = [`${path}/tables/${name}/chart`, `${capitalised(name)} over time`];
  const figure = chart(visit, `${name}_`, () => show());
  let drawn = null; // The query that gives the lines on screen.

  async function fetchLines(settings) {
    const asked = { variant, ...settings };
    const { at, entries, ...axes } = await get(`${route}${query(asked)}`, visit.signal);
    drawn = entries.length ? asked : null;
    onDraw();
    const line = ({ label, values }, i) => ({
      label,
      x: at,
      band: { mean: values },
      ...axes.styles[i],
    });
    return { lines: entries.map(line), axes };
  }

  const show = oneAtATime(() => figure.draw(fetchLines));
  return {
    element: h("section.card", h("h2", title), figure.element),
    show,
    mark: (x) => figure.plot.mark(x),
    download: () => drawn !== null && download(title, route, ["png", "svg", "csv"], drawn),
  };
}
