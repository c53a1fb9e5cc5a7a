// A student's view of one assignment: what is left, code to start from, and handing in.

import { get, getFile } from "../base/api.js";
import { button, fill, h } from "../base/dom.js";
import { refreshAll } from "../base/pace.js";
import { address } from "../base/router.js";
import { count, exactly, number, percent } from "../base/words.js";
import { assignmentCalls } from "../data/calls.js";
import { allItems } from "../data/catalogue.js";
import { policyFileForm, valuesFileForm } from "../forms/files.js";
import { card, heading, notes, statistics, workspace } from "../parts/page.js";
import { copyButton, save, takeaway } from "../parts/takeaway.js";
import { attemptsTable } from "./submission.js";
import { dueText, markText } from "./terms.js";

const REFRESH_MS = 5000;
const HIDDEN =
  "It is hidden, and its states and actions are numbered differently for each student. ";
const TASKS = {
  policy: "Learn it by stepping, then hand in your Q-table or policy. Your best attempt counts.",
  values:
    "Follow the target policy, then hand in your estimate of each state's value. Your best attempt counts.",
  regret:
    "Every step counts: the less regret you have, the higher your mark. It appears when your budget is spent or the deadline passes.",
};
const CLOSED = {
  released: "The assignment has been released, so it is closed.",
  past_due: "The deadline has passed.",
};

/**
 * @param {import("../base/router.js").Visit} visit
 * @param {Object} assignment
 * @returns {Promise<HTMLElement>}
 */
export async function homework(visit, assignment) {
  const [{ signal }, path] = [visit, `/assignments/${assignment.id}`];
  const [title, due, links] = [h("span"), h("span"), h("div.row")];
  const [progress, receipt, closed] = [
    h("div.stack.tight"),
    h("div", { role: "status" }),
    h("p.warning", { role: "status" }),
  ];
  const attempts = attemptsTable(visit, () => assignment);
  const submitted = card("Your submissions", attempts.element);
  const confirmed = () =>
    confirm(`Hand in this file? You have ${count(assignment.attempts_left, "attempt")} left.`);
  const handIn = (assignment.kind === "values" ? valuesFileForm : policyFileForm)(
    signal,
    "Hand in",
    `${path}/submissions`,
    onReceipt,
    confirmed,
  );
  const handInCard = card("Hand in a file", handIn, receipt);
  let shown = null;
  for (const each of [handInCard, submitted]) each.classList.add("early");

  function onReceipt({ attempt, score, mark, notes: remarks }) {
    fill(
      receipt,
      h("p", `Attempt ${attempt} scored ${percent(score)}. Your mark is ${markText(mark)}.`),
      notes(remarks),
    );
    handIn.reset();
    refreshAll();
  }

  async function refresh() {
    assignment = await get(path, signal);
    const why = whyClosed(assignment);
    const content = JSON.stringify([assignment, why]);
    if (content === shown) return REFRESH_MS;
    attempts.show(await allItems(`${path}/submissions`, {}, signal));
    submitted.hidden = !assignment.attempts_used || assignment.kind === "regret";
    fill(title, assignment.name);
    fill(due, assignment.due ? `Due ${dueText(assignment.due)}` : "There is no deadline.");
    fill(links, linksOf(assignment));
    fill(progress, progressOf(assignment));
    fill(closed, why);
    closed.hidden = !why;
    handIn.hidden = Boolean(why);
    handInCard.hidden = assignment.kind === "regret" || (handIn.hidden && !receipt.textContent);
    shown = content;
    return REFRESH_MS;
  }

  const [script] = await Promise.all([getFile(`${path}/starter.py`), refresh()]);
  const code = await script.text();
  visit.poll(refresh);
  const actions = h(
    "div.row",
    button("Download", () => save(script, "starter.py")),
    copyButton(() => code),
  );
  const starter = card(
    null,
    h("div.spread", h("h2", "Code to start from"), actions),
    h("pre.script", { tabindex: 0 }, code),
  );
  const extras = takeaway(visit, () => ({
    calls: { "Start a session": assignmentCalls(assignment.id) },
  }));
  return workspace(
    heading(title, due, links),
    [h("section.card.early", closed, progress), starter, extras.element],
    [handInCard, submitted],
  );
}

function whyClosed({ stage, kind, attempts_left }) {
  const spent = kind === "regret" ? "your whole budget" : "all your attempts";
  return CLOSED[stage] ?? (attempts_left ? null : `You have used ${spent}.`);
}

function linksOf({ id, kind, layout, worlds, attempts_used }) {
  if (!layout) return null;
  const errors = { policy: "See your mistakes", values: "See the true values" }[kind];
  return [
    h("a.button", { href: address("worlds", layout, { world: worlds?.[0] }) }, "See the world"),
    attempts_used > 0 &&
      errors &&
      h("a.button.primary", { href: address("submissions", id) }, errors),
  ];
}

function progressOf(assignment) {
  const { description, kind, layout, mark, old_mark, points, score, full_marks } = assignment;
  const outOf = (part, whole) => [part, h("small.note", ` of ${whole}`)];
  return [
    statistics({
      Mark: outOf(markText(mark), exactly(points)),
      Score: full_marks < 1 && percent(score),
      "Steps left": outOf(number(assignment.steps_left, 1), number(assignment.step_budget, 1)),
      "Attempts left": kind !== "regret" && outOf(assignment.attempts_left, assignment.attempts),
    }),
    old_mark !== null &&
      h("p.note", `Your mark was ${markText(old_mark)} before the teacher marked this again.`),
    description && h("p.description", description),
    h("p.note", worldText(assignment), !layout && [HIDDEN, TASKS[kind]]),
    notes(detailsOf(assignment)),
  ];
}

function worldText({ observation_space, action_space, gamma, max_steps, own_worlds, ...rest }) {
  const length = rest.episode_length
    ? ` and ${count(rest.episode_length, "step")} in every episode`
    : max_steps > 0 && ` and at most ${count(max_steps, "step")} in an episode`;
  return [
    own_worlds ? "Your own world has " : "The world has ",
    `${count(observation_space.n, "state")} and ${count(action_space.n, "action")}, `,
    [`with γ = ${exactly(gamma)}`, length, ". "],
  ];
}

function detailsOf({ id, kind, target_policy, rounds, full_marks, show_coordinates }) {
  return [
    target_policy === "random" &&
      "The target policy takes each available action with the same probability.",
    target_policy?.probabilities &&
      `The target policy is the \`target_policy\` of \`GET /v1/assignments/${id}\`.`,
    rounds > 1 &&
      `The budget is divided among ${rounds} worlds, and \`info.round\` says which is in force.`,
    kind === "regret" && "An episode's first step takes its whole length from the budget.",
    full_marks < 1 && `A score of ${percent(full_marks)} earns all the points.`,
    show_coordinates && `\`GET /v1/assignments/${id}/coordinates\` gives each state's coordinates.`,
  ].filter(Boolean);
}
