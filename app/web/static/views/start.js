// The first screen: value spreading back from a goal, and the lessons. It stores nothing.

import { get } from "../base/api.js";
import { h } from "../base/dom.js";
import { address } from "../base/router.js";
import { policyFigure } from "../board/policy.js";
import { layoutOf } from "../data/catalogue.js";
import { outcomesFrom } from "../data/exact.js";
import { card } from "../parts/page.js";
import { Timeline } from "../replay/timeline.js";
import { lessonButtons } from "./lessons.js";

const MAZE = "dyna-maze";
const SCALE = { low: 0.3, high: 1 }; // The maze's optimal values run from 0.49 to 1.

/**
 * Value iteration, run here so that looking at the page starts no job. The maze has no
 * randomness, so the values stop changing after a few sweeps.
 * @returns {import("../board/policy.js").Frame[]} one for each sweep
 */
function sweepsOf(layout, mdp) {
  const outcomes = mdp.start.map((_, state) => outcomesFrom(mdp, state));
  // The agent never acts in a wall, which has no outcomes, or in the goal, where all of them end.
  const actions = outcomes.map((row) => (row.flat().every(({ ends }) => ends) ? -1 : 0));
  const frames = [];
  for (let values = outcomes.map(() => 0), changed = true; changed;) {
    const worth = ({ probability, reward, next, ends }) =>
      probability * (reward + (ends ? 0 : layout.gamma * values[next]));
    const q = outcomes.map((row) =>
      row.map((own) => own.reduce((sum, each) => sum + worth(each), 0)),
    );
    const best = q.map((row) => Math.max(...row));
    const choices = (state) =>
      q[state].flatMap((value, action) => (value > 0 && value === best[state] ? { action } : []));
    frames.push({ actions, values: best, choices, name: "Value", scale: SCALE });
    changed = best.some((value, state) => value !== values[state]);
    values = best;
  }
  return frames;
}

/** The rest of the screen does not wait for this, because the server may still be compiling. */
async function animate(layout, stage, signal) {
  const figure = policyFigure(layout, signal);
  stage.append(figure.element);
  const frames = sweepsOf(layout, await get(`/layouts/${MAZE}/mdp`, signal));
  const draw = async (sweep) => figure.show(frames[sweep - 1]);
  const timeline = new Timeline({ unit: "Sweep", draw, signal });
  stage.append(timeline.element);
  const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
  await timeline.setMoments(
    frames.map((_, index) => index + 1),
    still ? undefined : 1,
  );
  if (!still) await timeline.play();
}

/**
 * @param {import("../base/router.js").Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export async function start({ signal }) {
  const layout = await layoutOf(MAZE, signal);
  const stage = card(null);
  animate(layout, stage, signal);

  const pitch = h(
    "div.pitch",
    h("h1", "Watch value spread back from the goal."),
    h(
      "p",
      "Only the star gives a reward. Each sweep of value iteration carries its value one cell further, until every cell has a value and a best direction.",
    ),
    h(
      "div.row",
      h(
        "a.button.primary",
        { href: address("train", null, { layout: "obstacles-5x5" }) },
        "Train an agent",
      ),
      h("a.button", { href: address("worlds", layout.id, { brush: "#" }) }, "Redraw this maze"),
    ),
  );
  return h(
    "div",
    h("div.hero", pitch, stage),
    h("h2.group-title", "First lessons"),
    h("div.lessons", lessonButtons()),
  );
}
