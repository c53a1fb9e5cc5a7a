// The lessons that can start on the page, and where each one starts.

import { get, nullIf } from "../base/api.js";
import { button, h } from "../base/dom.js";
import { store, stored } from "../base/person.js";
import { go } from "../base/router.js";
import { isActive, startJob } from "../data/jobs.js";

const LESSONS = [
  {
    title: "A random agent",
    about: "Walk a small room yourself, and see what a step, a reward and an episode are.",
    place: ["play", null, { layout: "bootcamp-4x4" }],
  },
  {
    title: "Q-learning",
    about: "Watch a table of zeros become a route, one episode after another.",
    job: { layout: "obstacles-5x5", seed: 0 },
  },
  {
    title: "The MDP",
    about: "Point at a slippery world's cells to read its transitions and rewards.",
    place: ["worlds", "slippery-5x5"],
  },
  {
    title: "Rewards",
    about: "Raise the cost of a step until the best policy prefers the trap.",
    job: {
      layout: "trap-4x3",
      episodes: 2000,
      seed: 0,
      epsilon: { start: 1, end: 0.05, fraction: 0.5 },
      sweep: { step_reward: [0, -0.04, -0.5, -2.5] },
    },
  },
  {
    title: "Cliff walking",
    about: "Q-learning takes the edge and SARSA the long way round. Which earns more?",
    job: {
      layout: "cliff-walking",
      gamma: 1,
      alpha: 0.5,
      epsilon: 0.1,
      seed: 0,
      runs: 30,
      sweep: { algorithm: ["q_learning", "sarsa"] },
    },
  },
  {
    title: "Features",
    about: "Ten weights stand for 1,000 states. See where TD settles, beside the true values.",
    job: {
      layout: "random-walk-1000",
      algorithm: "semi_gradient_td",
      alpha: 0.002,
      episodes: 5000,
      seed: 0,
    },
  },
];

/** The job that this lesson started earlier on this browser, or else a new one. */
async function lessonJob(spec) {
  const id = stored(spec.name);
  const earlier = id && (await get(`/jobs/${id}`).catch(nullIf("not_found")));
  if (earlier && (isActive(earlier) || earlier.status === "succeeded")) return earlier;
  const job = await startJob(spec);
  store(spec.name, job.id);
  return job;
}

/** @returns {HTMLElement[]} a button that starts each lesson */
export function lessonButtons() {
  return LESSONS.map(({ title, about, place, job }, index) => {
    const label = `Lesson ${index + 1}`;
    async function begin() {
      if (place) return go(...place);
      const { id } = await lessonJob({ name: `${label}: ${title}`, ...job });
      return job.sweep ? go("compare", id) : go("train", id, { autoplay: 1 });
    }
    return button([h("small", label), h("b", title), h("span", about)], begin, ".card.lesson");
  });
}
