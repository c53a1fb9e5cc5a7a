// A graded policy on its world, with a list of its mistakes.

import { h } from "../base/dom.js";
import { count, number, percent, place } from "../base/words.js";
import { scaleOf, whereActing } from "../board/heat.js";
import { exactFrame, policyFigure } from "../board/policy.js";
import { card, notes, statistics } from "../parts/page.js";
import { table } from "../parts/table.js";
import { gradeOf } from "./grade.js";

const MOST_LISTED = 50;

/**
 * @param {Object} layout
 * @param {Object} report as `/evaluate` gives it. A submission's also has the student's numbering
 * @param {import("../base/router.js").Visit} visit
 * @returns {HTMLElement[]} cards
 */
export function reportCards(layout, report, visit) {
  const { mistakes, mistake_count: total, own_states: states, own_actions: actions } = report;
  const figure = policyFigure(layout, visit.signal);
  figure.keepIn(visit);
  // A stochastic policy loses a little almost everywhere, so only a wrong favourite is marked.
  const isMarked = ({ state, best_actions: best }) =>
    !report.probabilities || !best.includes(report.actions[state]);
  const wrong =
    (!report.probabilities && report.wrong_states) ||
    mistakes.filter(isMarked).map(({ state }) => state);
  figure.show({ ...exactFrame(report, "Exact value"), wrong });

  const nameOf = (action) => layout.action_names[action] + (actions ? ` (${actions[action]})` : "");
  const chances = (state) =>
    report.probabilities[state].map(
      (chance, action) => chance > 0 && h("div", `${nameOf(action)}: ${percent(chance)}`),
    );
  const columns = [
    {
      title: "In",
      cell: ({ state, reached }) => [
        place(layout, state) + (states ? `, seen as ${states[state]}` : ""),
        !reached && h("small", "never reached"),
      ],
    },
    {
      title: "Takes",
      cell: ({ state, action, in_loop }) => [
        report.probabilities ? chances(state) : nameOf(action),
        in_loop && h("small", "in a loop"),
      ],
    },
    { title: "Best", cell: ({ best_actions }) => best_actions.map(nameOf).join(", ") },
    { title: "Cost", cell: ({ cost }) => number(cost, 3), numeric: true },
  ];
  const about = h(
    "p.note",
    "A mistake's cost is the value that this one step loses. The costliest come first. ",
    states && "The student's own numbers follow each state and action. ",
    total > MOST_LISTED && `Only the first ${MOST_LISTED} are listed. `,
    report.probabilities
      ? "Any chance of a worse action is a mistake. Above, a state is marked only if its likeliest action is worse."
      : total > wrong.length && `Only the first ${number(wrong.length, 1)} are marked above.`,
  );
  // Without goals the grade shows no success rate, so the note about that would only puzzle.
  const remarks = new Set(
    [...report.notes, ...report.evaluation.notes].filter(
      (note) => !note.startsWith("`success_rate`"),
    ),
  );
  return [
    card(null, figure.element, h("div", gradeOf(report)), notes([...remarks])),
    total > 0 &&
      card(
        count(total, "mistake"),
        unreachedNote(report),
        table(columns, mistakes.slice(0, MOST_LISTED)),
        about,
      ),
  ];
}

function unreachedNote({ mistake_count: total, reached_mistakes: reached }) {
  if (reached === total) return null;
  const which = reached ? `${number(total - reached, 1)} of these states` : "these states";
  return h("p", `From the start, the policy never reaches ${which}, so they cost it nothing.`);
}

/**
 * @param {Object} layout
 * @param {Object} report as `/evaluate` gives it for `values`
 * @param {import("../base/router.js").Visit} visit
 * @returns {HTMLElement[]} cards
 */
export function predictionCards(layout, report, visit) {
  const { estimates, values, prediction } = report;
  const [mine, truth] = [policyFigure(layout, visit.signal), policyFigure(layout, visit.signal)];
  for (const figure of [mine, truth]) figure.keepIn(visit);
  const frame = { ...exactFrame(report, "True value"), path: [] };
  const scale = scaleOf(whereActing(report, values));
  mine.show({ ...frame, name: "Estimate", values: estimates, scale });
  truth.show({ ...frame, scale });
  const errors = statistics({
    "Error (√VE)": number(prediction.error, 3),
    "The best constant's": number(prediction.constant_error, 3),
  });
  const about = "Each state's error counts by the share of its steps that the policy spends there.";
  return [
    card("The estimates", errors, h("p.note", about), mine.element),
    card("The true values", truth.element),
  ];
}
