// What playing a session and following one have in common: its grid, statistics, curve and files.

import { get } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { oneAtATime } from "../base/pace.js";
import { number, percent } from "../base/words.js";
import { episodeFigure } from "../board/episode.js";
import { hasGoals, layoutReader } from "../data/catalogue.js";
import { curvesCard } from "./curves.js";
import { statistics } from "./page.js";
import { download, takeaway } from "./takeaway.js";

/**
 * @param {import("../base/router.js").Visit} visit
 * @param {Object} layout
 * @param {Object} session
 * @param {() => import("./takeaway.js").Offer[]} offers the view's own calls and files
 * @returns {{figure: HTMLElement, totals: HTMLElement, curves: HTMLElement, extras: HTMLElement,
 *   layout: () => Object, refreshOffer: () => void,
 *   show: (session: Object, hint?: Object) => Promise<void>,
 *   showCurve: (behind?: (own: Object) => Promise<Object | null>) => Promise<void>}}
 */
export function sessionPanels(visit, layout, session, offers) {
  const path = `/sessions/${session.id}`;
  const [figure, totals, canSucceed] = [episodeFigure(layout), h("div"), hasGoals(layout)];
  const curves = curvesCard(visit, path, () => extras.refresh());
  const extras = takeaway(visit, () => ({
    calls: Object.assign({}, ...offers().map(({ calls }) => calls)),
    downloads: [
      ...offers().flatMap(({ downloads = [] }) => downloads),
      layout.arrangement?.form === "cells" &&
        download("This episode", `${path}/render`, ["png", "svg", "txt"], { visits: true }),
      curves.download(),
      curves.otherDownload(),
      session.episodes > 0 && download("Episodes", `${path}/episodes`, ["csv", "npy"]),
    ],
  }));
  const layoutWithId = layoutReader(layout, visit.signal);
  let [inForce, own, plotted, curveBehind] = [layout, { episodes: 0 }, null, null];

  async function show(latest, hint) {
    inForce = await layoutWithId(latest.current_layout);
    session = latest;
    figure.show(session.path, inForce, hint);
    fill(
      totals,
      statistics({
        "Episode steps": number(session.episode_steps, 1),
        "Episode return": number(session.episode_return),
        Episodes: number(session.episodes, 1),
        "Mean return": number(session.mean_return),
        "Reached a goal": canSucceed && percent(session.successes / session.episodes),
      }),
    );
    extras.refresh();
  }

  const drawCurve = oneAtATime(async () => {
    const { episodes } = session;
    if (!episodes) return;
    if (episodes !== own.episodes)
      own = { episodes, curve: await get(`${path}/curve`, visit.signal) };
    const behind = await curveBehind?.(own.curve);
    const content = JSON.stringify([episodes, behind]);
    if (content === plotted) return;
    await curves.show([{ label: "this session", curve: own.curve }], behind);
    plotted = content;
  });

  function showCurve(behind) {
    curveBehind = behind;
    return drawCurve();
  }

  return {
    figure: figure.element,
    totals,
    curves: curves.element,
    extras: extras.element,
    layout: () => inForce,
    refreshOffer: extras.refresh,
    show,
    showCurve,
  };
}
