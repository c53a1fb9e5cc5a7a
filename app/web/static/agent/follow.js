// Following, live, a session that a program is driving.

import { get } from "../base/api.js";
import { button, fill, h } from "../base/dom.js";
import { controls } from "../base/person.js";
import { address, goInstead } from "../base/router.js";
import { titleOf, when } from "../base/words.js";
import { sessionCalls } from "../data/calls.js";
import { allAlgorithms, layoutOf } from "../data/catalogue.js";
import { deleteSession } from "../data/records.js";
import { askForName } from "../forms/rename.js";
import { whose } from "../parts/owner.js";
import { card, heading, workspace } from "../parts/page.js";
import { sessionPanels } from "../parts/session.js";
import { diagnosisCards } from "./diagnosis.js";
import { referenceCard } from "./reference.js";
import { snapshotsCard } from "./snapshots.js";

// The time between requests. It grows while the session takes no steps.
const [QUICKEST_MS, SLOWEST_MS] = [300, 3000];
const RESULTS_MS = 2000;

/**
 * @param {import("../base/router.js").Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export async function follow(visit) {
  const { id, signal } = visit;
  const path = `/sessions/${id}`;
  let session = await get(path, signal);
  const isHidden = session.layout === null; // An assignment hides its world until it is released.
  const [layout, algorithms] = await Promise.all([
    isHidden ? {} : layoutOf(session.layout, signal, session.world),
    allAlgorithms(),
  ]);
  const diagnosis = isHidden ? null : diagnosisCards(visit, session, layout);
  const snapshots = isHidden
    ? null
    : snapshotsCard(visit, session, layout, () => panels.refreshOffer());
  const reference = isHidden ? null : referenceCard(visit, () => session, algorithms);
  const panels = sessionPanels(visit, layout, session, () => [
    { calls: { Episodes: sessionCalls(id) } },
    ...(isHidden ? [] : [snapshots.offer(), diagnosis.offer()]),
  ]);
  const [title, status] = [h("span"), h("span.status", "idle")];
  let [ms, diagnosedSteps] = [QUICKEST_MS, null];

  function show() {
    fill(title, session.name ?? "A session");
    return panels.show(session);
  }

  async function look() {
    const { steps } = session;
    session = await get(path, signal);
    ms = session.steps > steps ? QUICKEST_MS : Math.min(SLOWEST_MS, 1.5 * ms);
    if (session.steps > steps) status.textContent = status.dataset.status = "running";
    if (ms === SLOWEST_MS) status.textContent = status.dataset.status = "idle";
    await show();
    return ms;
  }

  async function diagnose() {
    const { steps } = session;
    if (steps === diagnosedSteps) return;
    await diagnosis.refresh(panels.layout());
    panels.refreshOffer();
    diagnosedSteps = steps;
  }

  async function remove() {
    if (await deleteSession(session, visit)) goInstead("library", null, { kind: "sessions" });
  }

  await show();
  visit.poll(look);
  const results = [
    () => panels.showCurve(reference?.curveLike),
    ...(isHidden ? [] : [diagnose, snapshots.refresh]),
  ];
  for (const refresh of results) visit.poll(() => refresh().then(() => RESULTS_MS));
  const which = { world: layout.world };
  const world = !isHidden && h("a", { href: address("worlds", layout.id, which) }, titleOf(layout));
  const assignment =
    session.assignment &&
    h("a", { href: address("assignments", session.assignment) }, "an assignment");
  return workspace(
    heading(
      title,
      [
        await whose(session, "sessions", signal),
        "On ",
        world || "the hidden world",
        assignment && [world ? ", for " : " of ", assignment],
        `, started ${when(session.created_at)}`,
      ],
      status,
      controls(session) && [
        button("Rename", () => askForName(signal, path, session.name), ".quiet"),
        button("Delete", remove, ".quiet"),
      ],
      world &&
        h(
          "a.button",
          { href: address("play", null, { layout: layout.id, ...which }) },
          "Play this world",
        ),
    ),
    [
      h("div.policies", card("This episode", panels.figure), diagnosis?.visits),
      panels.curves,
      snapshots?.element,
      panels.extras,
    ],
    [diagnosis?.element, card("So far", panels.totals), reference?.element],
  );
}
