// What playing a session and following one have in common: its grid, statistics, curve and files.

import { get } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { oneAtATime } from "../base/pace.js";
import { number, percent } from "../base/words.js";
import { episodeFigure } from "../board/episode.js";
import { hasGoals } from "../data/catalogue.js";
import { curvesCard } from "./curves.js";
import { statistics } from "./page.js";
import { COLOURS } from "./plot.js";
import { download, takeaway } from "./takeaway.js";

/**
 * @param {import("../base/router.js").Visit} visit
 * @param {Object} layout
 * @param {Object} session
 * @param {() => import("../data/calls.js").Calls} calls
 * @returns {{figure: HTMLElement, totals: HTMLElement, curves: HTMLElement, extras: HTMLElement,
 *   show: (session: Object) => void, showCurve: () => Promise<void>}}
 */
export function sessionPanels(visit, layout, session, calls) {
  const path = `/sessions/${session.id}`;
  const [figure, totals, canSucceed] = [episodeFigure(layout), h("div"), hasGoals(layout)];
  const curves = curvesCard(visit, path, () => extras.refresh());
  const extras = takeaway(visit, () => ({
    calls: { "This session": calls() },
    downloads: [
      layout.grid &&
        download("This episode", `${path}/render`, ["png", "svg", "txt"], { visits: true }),
      curves.download(),
      session.episodes > 0 && download("Episodes", `${path}/episodes`, ["csv", "npy"]),
    ],
  }));
  let plotted = 0;

  function show(latest) {
    session = latest;
    figure.show(session.path);
    fill(
      totals,
      statistics({
        Steps: number(session.episode_steps, 1),
        Return: number(session.episode_return),
        Episodes: number(session.episodes, 1),
        "Mean return": number(session.mean_return),
        "Reached a goal": canSucceed && percent(session.successes / session.episodes),
      }),
    );
    extras.refresh();
  }

  const showCurve = oneAtATime(async () => {
    const { episodes } = session;
    if (episodes === plotted) return;
    const curve = await get(`${path}/curve`, visit.signal);
    await curves.show([{ label: "this session", colour: COLOURS[0], curve }]);
    plotted = episodes;
  });

  return {
    figure: figure.element,
    totals,
    curves: curves.element,
    extras: extras.element,
    show,
    showCurve,
  };
}
