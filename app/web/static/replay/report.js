// A graded policy on its world, with a list of its mistakes.

import { h } from "../base/dom.js";
import { count, number, place } from "../base/words.js";
import { exactFrame, policyFigure } from "../board/policy.js";
import { card, notes } from "../parts/page.js";
import { table } from "../parts/table.js";
import { gradeOf } from "./grade.js";

const MOST_LISTED = 50;

/**
 * @param {Object} layout
 * @param {Object} report as `/evaluate` gives it. A submission's also has the student's numbering
 * @param {AbortSignal} signal
 * @returns {HTMLElement[]} cards
 */
export function reportCards(layout, report, signal) {
  const { mistakes, mistake_count: total, own_states: states, own_actions: actions } = report;
  const figure = policyFigure(layout, signal);
  const wrong = report.wrong_states ?? mistakes.map(({ state }) => state);
  figure.show({ ...exactFrame(report, "Exact value"), wrong });

  const nameOf = (action) => layout.action_names[action] + (actions ? ` (${actions[action]})` : "");
  const columns = [
    {
      title: "In",
      cell: ({ state }) => place(layout, state) + (states ? `, seen as ${states[state]}` : ""),
    },
    {
      title: "Takes",
      cell: ({ action, in_loop }) => [nameOf(action), in_loop && h("small", "in a loop")],
    },
    { title: "Best", cell: ({ best_actions }) => best_actions.map(nameOf).join(", ") },
    { title: "Cost", cell: ({ cost }) => number(cost, 3), numeric: true },
  ];
  const about = h(
    "p.note",
    "A mistake's cost is the value that this one step loses. The costliest come first. ",
    states && "The student's own numbers follow each state and action. ",
    total > MOST_LISTED && `Only the first ${MOST_LISTED} are listed. `,
    total > wrong.length && `Only the first ${number(wrong.length, 1)} are marked above.`,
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
      card(count(total, "mistake"), table(columns, mistakes.slice(0, MOST_LISTED)), about),
  ];
}
