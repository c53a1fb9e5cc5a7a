// A student's view of one assignment: what is left, code to start from, and handing in.

import { get, getFile } from "../base/api.js";
import { button, fill, h } from "../base/dom.js";
import { refreshAll } from "../base/pace.js";
import { address } from "../base/router.js";
import { count, exactly, number, percent } from "../base/words.js";
import { assignmentCalls } from "../data/calls.js";
import { allItems } from "../data/catalogue.js";
import { policyFileForm } from "../forms/files.js";
import { card, heading, notes, statistics, workspace } from "../parts/page.js";
import { copyButton, save, takeaway } from "../parts/takeaway.js";
import { attemptsTable } from "./submission.js";
import { dueText, markText, stageOf } from "./terms.js";

const REFRESH_MS = 5000;
const HIDDEN =
  "It is hidden, and its states and actions are numbered differently for each student. Learn it by stepping, then hand in your Q-table or policy. Your best attempt counts.";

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
    h("p.note"),
  ];
  const attempts = attemptsTable(visit, () => assignment);
  const submitted = card("Your submissions", attempts.element);
  const confirmed = () =>
    confirm(`Hand in this file? You have ${count(assignment.attempts_left, "attempt")} left.`);
  const handIn = policyFileForm(signal, "Hand in", `${path}/submissions`, onReceipt, confirmed);
  let shown = null;

  function onReceipt({ attempt, score, notes: remarks }) {
    fill(receipt, h("p", `Attempt ${attempt} scored ${percent(score)}.`), notes(remarks));
    handIn.reset();
    refreshAll();
  }

  async function refresh() {
    assignment = await get(path, signal);
    const why = whyClosed(assignment);
    const content = JSON.stringify([assignment, why]);
    if (content === shown) return REFRESH_MS;
    attempts.show(await allItems(`${path}/submissions`, {}, signal));
    submitted.hidden = !assignment.attempts_used;
    fill(title, assignment.name);
    fill(due, assignment.due ? `Due ${dueText(assignment.due)}` : "There is no deadline.");
    fill(links, linksOf(assignment));
    fill(progress, progressOf(assignment));
    fill(closed, why);
    handIn.hidden = Boolean(why);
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
    [h("section.card.early", progress), starter, extras.element],
    [card("Hand in a file", handIn, receipt, closed), submitted],
  );
}

function whyClosed(assignment) {
  const reasons = {
    released: "The assignment has been released, so it is closed.",
    closed: "The deadline has passed.",
  };
  return (
    reasons[stageOf(assignment)] ??
    (assignment.attempts_left ? null : "You have used all your attempts.")
  );
}

function linksOf({ id, layout, attempts_used }) {
  if (!layout) return null;
  return [
    h("a.button", { href: address("worlds", layout) }, "See the world"),
    attempts_used > 0 &&
      h("a.button.primary", { href: address("submissions", id) }, "See your mistakes"),
  ];
}

function progressOf(assignment) {
  const { description, layout, mark, old_mark, points, max_steps } = assignment;
  const outOf = (part, whole) => [part, h("small.note", ` of ${whole}`)];
  return [
    description && h("p.description", description),
    statistics({
      "Steps left": outOf(number(assignment.steps_left, 1), number(assignment.step_budget, 1)),
      "Attempts left": outOf(assignment.attempts_left, assignment.attempts),
      Mark: outOf(markText(mark), exactly(points)),
    }),
    old_mark !== null &&
      h("p.note", `Your mark was ${markText(old_mark)} before the teacher marked this again.`),
    h(
      "p.note",
      `The world has ${count(assignment.observation_space.n, "state")} and ${count(assignment.action_space.n, "action")}, `,
      `with γ = ${exactly(assignment.gamma)}`,
      max_steps ? ` and at most ${count(max_steps, "step")} in an episode. ` : ". ",
      !layout && HIDDEN,
    ),
  ];
}
