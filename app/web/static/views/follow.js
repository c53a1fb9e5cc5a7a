// Following, live, a session that a program is driving.

import { get } from "../base/api.js";
import { sessionCalls } from "../base/calls.js";
import { layoutOf } from "../base/catalogue.js";
import { h } from "../base/dom.js";
import { poll } from "../base/pace.js";
import { address } from "../base/router.js";
import { titleOf, when } from "../base/words.js";
import { card, heading, workspace } from "../parts/page.js";
import { sessionPanels } from "../parts/session.js";
import { takeaway } from "../parts/takeaway.js";

const [QUICKEST_MS, SLOWEST_MS] = [300, 3000]; // Between looks. They slow down while nothing moves.
const CURVE_MS = 2000;

/**
 * @param {import("../base/router.js").Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export async function follow(visit) {
  const { id, signal } = visit;
  let session = await get(`/sessions/${id}`, signal);
  const layout = await layoutOf(session.layout);
  const [panels, extras, status] = [
    sessionPanels(visit, layout, session),
    takeaway(),
    h("span.status", "idle"),
  ];
  let ms = QUICKEST_MS;

  async function look() {
    const { steps } = session;
    session = await get(`/sessions/${id}`, signal);
    ms = session.steps === steps ? Math.min(SLOWEST_MS, 1.5 * ms) : QUICKEST_MS;
    if (session.steps !== steps) status.textContent = status.dataset.status = "running";
    if (ms === SLOWEST_MS) status.textContent = status.dataset.status = "idle";
    panels.show(session);
    return ms;
  }

  poll(look, signal);
  poll(() => panels.showCurve(session).then(() => CURVE_MS), signal);
  extras.show(sessionCalls(id), panels.downloads);
  const byHand = h(
    "a.button",
    { href: address("play", null, { layout: layout.id }) },
    "Play this world",
  );
  return workspace(
    heading(
      `A session on ${titleOf(layout)}`,
      `Started ${when(session.created_at)}`,
      status,
      byHand,
    ),
    [card(null, panels.figure), panels.curves],
    [card("So far", panels.totals), extras.element],
  );
}
