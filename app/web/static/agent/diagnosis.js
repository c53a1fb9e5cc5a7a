// What a session's steps show: where the agent has been, and why it may not be learning.

import { get } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { brief, capitalised, percent } from "../base/words.js";
import { scaleOf } from "../board/heat.js";
import { policyFigure } from "../board/policy.js";
import { diagnosisCalls } from "../data/calls.js";
import { card, notes, statistics, withCode } from "../parts/page.js";
import { download } from "../parts/takeaway.js";

const ALL_WELL = "Nothing in these steps points to a common mistake.";

/**
 * @param {import("../base/router.js").Visit} visit
 * @param {Object} session
 * @param {Object} layout
 * @returns {{element: HTMLElement, visits: HTMLElement, refresh: (layout: Object) => Promise<void>,
 *   offer: () => import("../parts/takeaway.js").Offer}}
 */
export function diagnosisCards(visit, { id }, layout) {
  const { signal } = visit;
  const path = `/sessions/${id}/diagnosis`;
  const [figure, content] = [policyFigure(layout, signal), h("div.stack.tight")];
  const visits = card("Visits, and the actions taken", figure.element);
  visits.hidden = true;
  figure.keepIn(visit);

  async function refresh(current) {
    const diagnosis = await get(path, signal);
    const { findings, coverage, optimal_action_share: share } = diagnosis;
    fill(
      content,
      findings.map(({ message }) => h("p.warning", withCode(capitalised(message)))),
      !findings.length && !diagnosis.notes.length && h("p", ALL_WELL),
      statistics({ "Actions tried": percent(coverage), "Optimal lately": percent(share) }),
      notes(diagnosis.notes),
    );
    visits.hidden = !diagnosis.visits || !diagnosis.steps;
    if (!visits.hidden) figure.show({ ...visitsFrame(diagnosis.visits), layout: current });
  }

  const offer = () => ({
    calls: { Diagnosis: diagnosisCalls(id) },
    downloads: [
      !visits.hidden && download("Visits", path, ["png", "svg", "txt"], { panel: figure.panel() }),
    ],
  });
  return {
    element: h("section.card.early", h("h2", "Diagnosis"), content),
    visits,
    refresh,
    offer,
  };
}

/** @returns {import("../board/policy.js").Frame} in which an action taken more often has a longer arrow */
function visitsFrame(visits) {
  const totals = visits.map((row) => row.reduce((sum, times) => sum + times, 0));
  return {
    name: "Visits",
    values: totals,
    actions: visits.map((row, state) => (totals[state] ? row.indexOf(Math.max(...row)) : -1)),
    choices: (state) =>
      visits[state].flatMap((times, action) =>
        times ? { action, probability: times / totals[state] } : [],
      ),
    scale: { ...scaleOf(totals), low: 0 },
    write: (times) => (times < 100 ? String(times) : brief(times)),
  };
}
