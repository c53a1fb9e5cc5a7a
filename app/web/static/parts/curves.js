// The card of learning curves, with lines for the exact results of chance and of the optimum.

import { post } from "../base/api.js";
import { SMALL_CELLS } from "../base/catalogue.js";
import { h } from "../base/dom.js";
import { oneAtATime } from "../base/pace.js";
import { number } from "../base/words.js";
import { switcher } from "./page.js";
import { Plot } from "./plot.js";

const TITLES = { returns: "Return", lengths: "Steps", successes: "Success rate" };
const EXACT = { returns: "expected_return", lengths: "expected_length", successes: "success_rate" };

/**
 * @param {import("../base/router.js").Visit} visit the chosen column is kept in its address
 * @param {{layout: Object, max_steps: number} | null} rules what every curve was played under
 * @returns {{element: HTMLElement, mark: (x: number) => void,
 *   show: (curves: {label: string, colour: string, curve: Object}[]) => Promise<void>}}
 */
export function curvesCard(visit, rules) {
  const plot = new Plot(visit.signal);
  const chosen = () =>
    Object.hasOwn(TITLES, visit.params.column) ? visit.params.column : "returns";
  const reports = {};
  let curves = [];

  async function levelsOf(column) {
    if (!rules || rules.layout.n_states > SMALL_CELLS) return {};
    const { layout, max_steps } = rules;
    const report = async (policy) =>
      (reports[policy] ??= await post(
        `/layouts/${layout.id}/evaluate`,
        { policy, max_steps },
        visit.signal,
      ));
    const chance = await report("random");
    const optimum =
      column === "returns"
        ? chance.best_return
        : (await report("optimal")).evaluation[EXACT[column]];
    return { optimum, random: chance.evaluation[EXACT[column]] };
  }

  const draw = oneAtATime(async () => {
    const planned = curves.every(({ curve }) => curve.residuals);
    const column = planned ? "residuals" : chosen();
    const shown = curves.filter(({ curve }) => curve[column]);
    const lines = shown.map(({ curve, ...style }) => ({
      ...style,
      x: curve.episodes,
      band: curve[column],
    }));
    columns.hidden = planned;
    title.textContent = planned ? "Convergence" : "Learning curve";
    if (planned)
      return plot.show(lines, { x: "iteration", y: "largest change", log: true, levels: {} });
    const windows = [...new Set(shown.map(({ curve }) => curve.window))];
    const smoothed =
      windows.length === 1 && windows[0] > 1 ? `, mean of ${number(windows[0], 1)}` : "";
    const y = TITLES[column].toLowerCase() + smoothed;
    return plot.show(lines, { x: "episode", y, log: false, levels: await levelsOf(column) });
  });

  const title = h("h2");
  const columns = switcher("Figure to plot", TITLES, chosen(), (column) => {
    visit.remember({ column });
    draw();
  });
  const element = h(
    "section.card",
    { hidden: true },
    h("div.spread", title, columns),
    plot.element,
  );

  async function show(latest) {
    curves = latest.filter(({ curve }) => curve.episodes.length);
    element.hidden = !curves.length;
    if (curves.length) await draw();
  }

  return { element, show, mark: (x) => plot.mark(x) };
}
