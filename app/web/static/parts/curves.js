// The card of learning curves. The API gives its columns, labels, limits and reference lines.

import { get, query } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { oneAtATime } from "../base/pace.js";
import { capitalised } from "../base/words.js";
import { notes, switcher } from "./page.js";
import { Plot } from "./plot.js";
import { download } from "./takeaway.js";

const TITLES = {
  returns: "Return",
  lengths: "Steps",
  successes: "Success rate",
  cumulative_rewards: "Total reward",
  regrets: "Regret",
  gaps: "Gap",
  errors: "Error",
};

const titleOf = (column) => TITLES[column] ?? capitalised(column.replaceAll("_", " "));
const positionsOf = (curve) => curve.steps ?? curve.episodes;

/** @typedef {{label: string, colour: string, curve: Object, variant?: number}} Entry */

/**
 * @param {import("../base/router.js").Visit} visit the chosen column is kept in its address
 * @param {string} path of the job or session
 * @param {() => void} onDraw called when `download` has changed
 * @returns {{element: HTMLElement, mark: (x: number) => void,
 *   download: () => import("./takeaway.js").Download | false,
 *   otherDownload: () => import("./takeaway.js").Download | false,
 *   show: (curves: Entry[], other?: Entry & {path: string}) => Promise<void>}} `other` is the
 *   curve of another job, to draw behind these
 */
export function curvesCard(visit, path, onDraw) {
  const [plot, title, columns] = [new Plot(visit.signal), h("h2"), h("div")];
  const remarks = h("div");
  const element = h(
    "section.card",
    { hidden: true },
    h("div.spread", title, columns),
    plot.element,
    remarks,
  );
  let [curves, other] = [[], null];
  let drawn = null; // The query that gives the curves on screen.

  const draw = oneAtATime(async () => {
    const [shown, behind, wanted] = [curves, other, visit.params.column];
    const variant = shown.flatMap((each) => each.variant ?? []);
    const column = shown.some(({ curve }) => curve[wanted]?.mean) ? wanted : null;
    const axes = await get(`${path}/curve/axes${query({ variant, column })}`, visit.signal);
    if (behind?.curve[axes.column]) {
      const fields = query({ column: axes.column, window: behind.curve.window });
      const { ymin, ymax } = await get(`${behind.path}/curve/axes${fields}`, visit.signal);
      [axes.ymin, axes.ymax] = [Math.min(axes.ymin, ymin), Math.max(axes.ymax, ymax)];
    }
    const lines = [behind ?? [], shown]
      .flat()
      .filter(({ curve }) => curve[axes.column])
      .map(({ curve, ...style }) => ({
        ...style,
        x: positionsOf(curve),
        band: curve[axes.column],
      }));
    const choices = Object.fromEntries(axes.columns.map((name) => [name, titleOf(name)]));
    const chooser = switcher("Statistic to plot", choices, axes.column, choose);
    if (!chooser.isEqualNode(columns.firstChild)) fill(columns, axes.columns.length > 1 && chooser);
    fill(title, axes.column === "residuals" ? "Convergence" : "Learning curve");
    fill(remarks, notes([...new Set(shown.flatMap(({ curve }) => curve.notes))]));
    element.hidden = false;
    drawn = { variant, column: axes.column };
    onDraw();
    await plot.show(lines, axes);
  });

  function choose(column) {
    visit.remember({ column });
    draw();
  }

  async function show(latest, behind = null) {
    other = behind;
    curves = latest.filter(({ curve }) => curve && positionsOf(curve).length);
    if (curves.length) return draw();
    element.hidden = true;
    drawn = null;
    onDraw();
  }

  return {
    element,
    show,
    mark: (x) => plot.mark(x),
    download: () =>
      drawn !== null && download("Curve", `${path}/curve`, ["png", "svg", "csv"], drawn),
    otherDownload: () =>
      Boolean(drawn && other?.curve[drawn.column]) &&
      download(`Curve of ${other.label}`, `${other.path}/curve`, ["png", "svg", "csv"], {
        ...drawn,
        window: other.curve.window,
      }),
  };
}
