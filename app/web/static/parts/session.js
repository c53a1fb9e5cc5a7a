// What playing a session and following one have in common: its figures, curve and files.

import { get } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { number, percent } from "../base/words.js";
import { episodeFigure } from "../board/episode.js";
import { curvesCard } from "./curves.js";
import { figures } from "./page.js";
import { COLOURS } from "./plot.js";
import { download } from "./takeaway.js";

/**
 * @param {import("../base/router.js").Visit} visit
 * @param {Object} layout
 * @param {Object} session
 * @returns {{figure: HTMLElement, totals: HTMLElement, curves: HTMLElement, downloads: Object[],
 *   show: (session: Object) => void, showCurve: (session: Object) => Promise<void>}}
 */
export function sessionPanels(visit, layout, { id, max_steps }) {
  const [figure, totals] = [episodeFigure(layout), h("div")];
  const curves = curvesCard(visit, { layout, max_steps });
  const path = `/sessions/${id}`;
  let plotted = 0;

  function show(session) {
    figure.show(session.path);
    const { episodes, successes } = session;
    fill(
      totals,
      figures({
        Steps: number(session.episode_steps, 1),
        Return: number(session.episode_return),
        Episodes: number(episodes, 1),
        "Mean return": number(session.mean_return),
        "Reached a goal": percent(successes / episodes),
      }),
    );
  }

  async function showCurve({ episodes }) {
    if (episodes === plotted) return;
    const curve = await get(`${path}/curve`, visit.signal);
    plotted = episodes;
    await curves.show([{ label: "this session", colour: COLOURS[0], curve }]);
  }

  const downloads = [
    layout.grid &&
      download("This episode", `${path}/render`, ["png", "svg", "txt"], "?visits=true"),
    download("Curve", `${path}/curve`, ["png", "svg", "csv"]),
    download("Episodes", `${path}/episodes`, ["csv", "npy"]),
  ];
  return { figure: figure.element, totals, curves: curves.element, downloads, show, showCurve };
}
