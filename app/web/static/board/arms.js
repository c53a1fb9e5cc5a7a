// A world with one state, such as a bandit: a bar for each arm's mean reward.

import { fill, h, svg } from "../base/dom.js";
import { brief, number, percent } from "../base/words.js";

const [WIDTH, TOP, BOTTOM, HEIGHT] = [600, 56, 270, 300]; // The bars lie between TOP and BOTTOM.
const MOST_NAMED = 16;

/** @returns {import("./policy.js").Form} */
export function armsFigure() {
  const picture = svg("svg.arms", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img" });
  const legend = h("figcaption.legend");

  function show(layout, frame) {
    const [choices, isMistake] = [frame?.choices(0) ?? [], frame?.wrong?.length > 0];
    const { reward_noise: noise, n_actions } = layout;
    picture.ariaLabel = `The mean rewards of ${n_actions} arms`;
    picture.classList.toggle("mistaken", isMistake);
    fill(picture, bars(layout, choices, frame?.armEstimates));
    fill(
      legend,
      h("span", h("i.sample-action.arm"), "each arm's mean reward"),
      choices.length > 0 &&
        h("span", h("i.sample-action.taken"), isMistake ? "chosen, a mistake" : "chosen"),
      noise > 0 && h("span", h("b", "│"), `noise, ± ${number(noise)}`),
      frame?.armEstimates && h("span", h("b", "◆"), "estimate"),
    );
  }

  return { element: h("figure.bandit", picture, legend), show };
}

function bars({ arrangement, action_names: names, reward_noise: noise }, choices, estimates) {
  const means = arrangement.arm_means;
  const reach = means.flatMap((mean, arm) =>
    mean === null ? [] : [mean - noise, mean + noise, estimates?.[arm] ?? 0],
  );
  const low = reach.reduce((least, each) => Math.min(least, each), 0);
  const high = reach.reduce((most, each) => Math.max(most, each), 0);
  const y = (reward) => BOTTOM - ((BOTTOM - TOP) * (reward - low)) / (high - low || 1);
  const [step, every] = [WIDTH / means.length, Math.ceil(means.length / MOST_NAMED)];
  const chances = new Map(choices.map(({ action, probability = 1 }) => [action, probability]));
  const isMixed = choices.some(({ probability }) => probability < 1);
  const letters = Math.floor((step * every) / 10);

  function arm(mean, action) {
    const [x, name, estimate] = [(action + 0.5) * step, names[action], estimates?.[action] ?? null];
    const short = name.length > letters ? `${name.slice(0, letters - 1)}…` : name;
    const label = action % every === 0 && svg("text.name", { x, y: HEIGHT - 8 }, short);
    if (mean === null) return label;
    const bar = { d: `M${x} ${y(0)}V${y(mean)}`, "stroke-width": Math.min(56, 0.65 * step) };
    return [
      svg(`path.arm${chances.has(action) ? ".taken" : ""}`, bar),
      noise > 0 && svg("path.noise", { d: `M${x} ${y(mean - noise)}V${y(mean + noise)}` }),
      estimate !== null && svg("path.estimate", { d: `M${x} ${y(estimate) - 8}l8 8-8 8-8-8z` }),
      every === 1 && svg(`text${chances.has(action) ? ".taken" : ""}`, { x, y: 18 }, brief(mean)),
      every === 1 && isMixed && svg("text.name", { x, y: 40 }, percent(chances.get(action) ?? 0)),
      label,
    ];
  }

  return [means.map(arm), svg("path.noise", { d: `M0 ${y(0)}H${WIDTH}` })];
}
