// The card of learning curves. The API gives its columns, colours, limits and reference lines.

import { get, query } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { oneAtATime } from "../base/pace.js";
import { chart } from "./chart.js";
import { notes, switcher } from "./page.js";
import { download } from "./takeaway.js";

const FORMATS = ["png", "svg", "csv"];

const positionsOf = (curve) => curve.steps ?? curve.episodes;
const hasPoints = ({ curve }) => curve && positionsOf(curve).length > 0;

/** @typedef {{label: string, curve: Object | null, variant?: number}} Entry */

/**
 * @param {import("../base/router.js").Visit} visit the column and the axes are kept in its address
 * @param {string} path of the job or session
 * @param {(axes: Object | null) => void} onDraw called when `download` has changed
 * @returns {{element: HTMLElement, mark: (x: number) => void,
 *   download: () => import("./takeaway.js").Download | false,
 *   otherDownload: () => import("./takeaway.js").Download | false,
 *   show: (curves: Entry[], other?: Entry & {path: string}) => Promise<void>}} `other` is the
 *   curve of another job, to draw behind these
 */
export function curvesCard(visit, path, onDraw) {
  const [figure, title, columns] = [chart(visit, "", () => draw()), h("h2"), h("div")];
  const remarks = h("div");
  const top = h("div.spread", title, columns);
  const element = h("section.card", { hidden: true }, top, figure.element, remarks);
  let [curves, other] = [[], null];
  let [drawn, drawnOther] = [null, null]; // The queries that give the curves on screen.

  async function fetchAxes(settings) {
    const [shown, behind, wanted] = [curves, other, visit.params.column];
    const variant = shown.flatMap((each) => each.variant ?? []);
    const column = shown.some(({ curve }) => curve?.[wanted]?.mean) ? wanted : null;
    const axesOf = (record, fields) => get(`${record}/curve/axes${query(fields)}`, visit.signal);
    const axes = await axesOf(path, { variant, column, ...settings });
    const entries = shown.map((entry, index) => ({ ...entry, ...axes.styles[index] }));
    [drawn, drawnOther] = [{ variant, column: axes.column, ...settings }, null];
    if (behind?.curve[axes.column]) {
      const own = { window: behind.curve.window, first_style: shown.length };
      const { ymin, ymax, styles } = await axesOf(behind.path, { ...drawn, ...own });
      const both = { ymin: Math.min(axes.ymin, ymin), ymax: Math.max(axes.ymax, ymax) };
      drawnOther = { ...Object.assign(drawn, both), ...own };
      Object.assign(axes, both);
      entries.unshift({ ...behind, ...styles[0] });
    }
    showAround(axes, shown);
    const lines = entries
      .filter(({ curve }) => curve?.[axes.column])
      .map(({ curve, ...line }) => ({ ...line, x: positionsOf(curve), band: curve[axes.column] }));
    return { lines, axes };
  }

  function showAround(axes, shown) {
    const chooser = switcher("Statistic to plot", axes.titles, axes.column, choose);
    if (!chooser.isEqualNode(columns.firstChild)) fill(columns, axes.columns.length > 1 && chooser);
    fill(title, axes.column === "residuals" ? "Convergence" : "Learning curve");
    fill(remarks, notes([...new Set(shown.flatMap(({ curve }) => curve?.notes ?? []))]));
    element.hidden = false;
    onDraw(axes);
  }

  const draw = oneAtATime(async () => {
    if (curves.some(hasPoints)) {
      if (!(await figure.draw(fetchAxes))) element.hidden = false;
      return;
    }
    element.hidden = true;
    drawn = drawnOther = null;
    onDraw(null);
  });

  function choose(column) {
    visit.remember({ column });
    figure.forget("ymin", "ymax", "log");
    draw();
  }

  function show(latest, behind = null) {
    [curves, other] = [latest, behind];
    return draw();
  }

  return {
    element,
    show,
    mark: (x) => figure.plot.mark(x),
    download: () => drawn !== null && download("Curve", `${path}/curve`, FORMATS, drawn),
    otherDownload: () =>
      Boolean(other && drawnOther) &&
      download(`Curve of ${other.label}`, `${other.path}/curve`, FORMATS, drawnOther),
  };
}
