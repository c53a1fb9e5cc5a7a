// The snapshots that a session's agent has sent, replayed as a job's are.

import { get } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { snapshotCalls } from "../data/calls.js";
import { card, notes } from "../parts/page.js";
import { policyDownloads, replayControls } from "../replay/controls.js";
import { gradeOf } from "../replay/grade.js";
import { Replay } from "../replay/replay.js";

const HOW =
  "To replay your agent's learning here, send its Q-table now and then: `session.snapshot(q)` in Python, or a POST to the session's `/snapshots`.";

/**
 * @param {import("../base/router.js").Visit} visit
 * @param {Object} session
 * @param {Object} layout
 * @param {() => void} onChange called when `offer` has changed
 * @returns {{element: HTMLElement, refresh: () => Promise<void>,
 *   offer: () => import("../parts/takeaway.js").Offer}}
 */
export function snapshotsCard(visit, { id }, layout, onChange) {
  const [path, { signal }, grade] = [`/sessions/${id}`, visit, h("div")];
  const onRest = (at) => visit.remember({ at });
  const replay = new Replay({ path, layout, unit: "Episode", signal, onDraw, onRest });
  const controls = replayControls(visit, replay, layout, "learner");
  const content = h("div.stack.tight", notes([HOW]));
  let known = null;

  function onDraw({ policy }) {
    fill(grade, h("p.note", "This snapshot, graded exactly"), gradeOf(policy));
    controls.show();
    onChange();
  }

  async function begin() {
    fill(content, controls.element, replay.figure.element, replay.timeline.element, grade);
    await replay.refresh(Number(visit.params.at));
  }

  async function refresh() {
    const latest = await get(`${path}/snapshots`, signal);
    const content = JSON.stringify(latest);
    if (!latest.episodes.length || content === known) return;
    await (known ? replay.refresh() : begin());
    known = content;
  }

  function offer() {
    const { policy } = replay.snapshot ?? {};
    if (!policy) return {};
    return {
      calls: { "This snapshot": snapshotCalls(id, policy.at) },
      downloads: policyDownloads(path, policy, {
        hasQ: Boolean(policy.estimates),
        marksWrong: replay.marksWrong,
        panel: replay.figure.panel(),
        which: { at: policy.at },
      }),
    };
  }

  return { element: card("Snapshots", content), refresh, offer };
}
