// A built-in learner on a session's world, whose band is drawn behind the session's curve.

import { get, nullIf, query } from "../base/api.js";
import { button, fill, h } from "../base/dom.js";
import { refreshAll } from "../base/pace.js";
import { address } from "../base/router.js";
import { startJob } from "../data/jobs.js";
import { oneOf } from "../forms/algorithms.js";
import { invalid } from "../forms/errors.js";
import { form } from "../forms/fields.js";
import { card } from "../parts/page.js";

const RUNS = 20;

/**
 * @param {import("../base/router.js").Visit} visit the learner's job is kept in its address
 * @param {() => Object} current the session as it now stands
 * @param {Object[]} algorithms
 * @returns {{element: HTMLElement, curveLike: (own: Object) => Promise<Object | null>}}
 */
export function referenceCard(visit, current, algorithms) {
  const { params, signal } = visit;
  const picker = oneOf(
    algorithms.filter(({ kind }) => ["learner", "baseline"].includes(kind)),
    ["q_learning"],
  );
  const status = h("div.spread");
  let hasRegrets = false;

  function choose(beside) {
    visit.remember({ beside });
    refreshAll();
  }

  async function submit() {
    const { layout, world, episodes, max_steps, changes } = current();
    if (!episodes) throw invalid("algorithm", "Finish an episode first, so that there is a curve.");
    const rules = { layout, world, episodes, changes, max_steps: max_steps || undefined };
    const metrics = hasRegrets ? ["regrets"] : [];
    const spec = { ...rules, algorithm: picker.read()[0].name, metrics, runs: RUNS, seed: 0 };
    choose((await startJob(spec, { reference: true })).id);
  }

  const clear = button("Remove", () => choose(null), ".quiet");

  /** The learner's curve, smoothed over as many episodes as the session's own. */
  async function curveLike({ window, regrets }) {
    hasRegrets = Boolean(regrets);
    const path = `/jobs/${encodeURIComponent(params.beside)}`;
    const job = params.beside && (await get(path, signal).catch(nullIf("not_found")));
    if (job?.spec?.layout !== current().layout) {
      if (params.beside) visit.remember({ beside: null });
      fill(status);
      return null;
    }
    const label = job.title;
    const link = h("a", { href: address("train", job.id) }, `${label}: ${job.error ?? job.status}`);
    if (!link.isEqualNode(status.firstChild)) fill(status, link, clear);
    const curve = await get(`${path}/curve${query({ window })}`, signal).catch(nullIf("not_ready"));
    return curve && { path, label, curve };
  }

  const about = h(
    "p.note",
    `It trains ${RUNS} times with its default settings, on the same world and for as many episodes.`,
  );
  return {
    element: card(
      "Compare with a built-in learner",
      form("Add it to the chart", submit, picker.element, about),
      status,
    ),
    curveLike,
  };
}
