// The first screen: value spreading back from a goal, and the way into the labs.

import { layoutOf } from "../base/catalogue.js";
import { h } from "../base/dom.js";
import { followJob, isActive, namedJob } from "../base/jobs.js";
import { address } from "../base/router.js";
import { card } from "../parts/page.js";
import { Replay } from "../parts/replay.js";
import { labButtons } from "./labs.js";

const FIRST_LOOK = {
  name: "First look",
  layout: "dyna-maze",
  algorithm: "value_iteration",
  snapshot_every: 1,
};
const SCALE = { low: 0.3, high: 1 }; // The maze's optimal values run from 0.49 to 1.

/**
 * @param {import("../base/router.js").Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export async function start({ signal }) {
  const layout = await layoutOf(FIRST_LOOK.layout);
  const stage = card(null);

  // The rest of the screen does not wait for a busy server's job.
  namedJob(FIRST_LOOK).then((job) => {
    const replay = new Replay({ job: job.id, variant: 0, layout, settings: job.spec, signal });
    replay.scale = SCALE;
    stage.append(replay.figure.element, replay.timeline.element);

    async function show(latest) {
      if (isActive(latest)) return;
      const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
      await replay.refresh(still ? undefined : 1);
      if (!still) replay.timeline.play();
    }
    return followJob(job, show, signal);
  });

  const pitch = h(
    "div.pitch",
    h("h1", "Watch value spread back from the goal."),
    h(
      "p",
      "Only the star pays. Each sweep of value iteration carries the news one cell further, until every cell knows what it is worth and which way to go.",
    ),
    h(
      "div.row",
      h(
        "a.button.primary",
        { href: address("train", null, { layout: "obstacles-5x5" }) },
        "Train an agent",
      ),
      h("a.button", { href: address("worlds", layout.id) }, "Redraw this maze"),
    ),
  );
  return h(
    "div",
    h("div.hero", pitch, stage),
    h("h2.shelf", "Five labs"),
    h("div.labs", labButtons()),
  );
}
