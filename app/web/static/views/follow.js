// Following, live, a session that a program is driving.

import { get } from "../base/api.js";
import { button, fill, h } from "../base/dom.js";
import { address, goInstead } from "../base/router.js";
import { titleOf, when } from "../base/words.js";
import { sessionCalls } from "../data/calls.js";
import { layoutOf } from "../data/catalogue.js";
import { deleteSession } from "../data/records.js";
import { askForName } from "../forms/rename.js";
import { card, heading, workspace } from "../parts/page.js";
import { sessionPanels } from "../parts/session.js";

// The time between requests. It grows while the session takes no steps.
const [QUICKEST_MS, SLOWEST_MS] = [300, 3000];
const CURVE_MS = 2000;

/**
 * @param {import("../base/router.js").Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export async function follow(visit) {
  const { id, signal } = visit;
  const path = `/sessions/${id}`;
  let session = await get(path, signal);
  const layout = await layoutOf(session.layout, signal);
  const panels = sessionPanels(visit, layout, session, () => sessionCalls(id));
  const [title, status] = [h("span"), h("span.status", "idle")];
  let ms = QUICKEST_MS;

  function show() {
    fill(title, session.name ?? "A session");
    panels.show(session);
  }

  async function look() {
    const { steps } = session;
    session = await get(path, signal);
    ms = session.steps > steps ? QUICKEST_MS : Math.min(SLOWEST_MS, 1.5 * ms);
    if (session.steps > steps) status.textContent = status.dataset.status = "running";
    if (ms === SLOWEST_MS) status.textContent = status.dataset.status = "idle";
    show();
    return ms;
  }

  async function remove() {
    if (await deleteSession(session)) goInstead("library", null, { kind: "sessions" });
  }

  show();
  visit.poll(look);
  visit.poll(() => panels.showCurve().then(() => CURVE_MS));
  const world = h("a", { href: address("worlds", layout.id) }, titleOf(layout));
  return workspace(
    heading(
      title,
      ["On ", world, `, started ${when(session.created_at)}`],
      status,
      button("Rename", () => askForName(signal, path, session.name), ".quiet"),
      button("Delete", remove, ".quiet"),
      h("a.button", { href: address("play", null, { layout: layout.id }) }, "Play this world"),
    ),
    [card(null, panels.figure), panels.curves],
    [card("So far", panels.totals), panels.extras],
  );
}
