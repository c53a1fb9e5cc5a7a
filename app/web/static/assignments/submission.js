// Submissions: a student's list of them, and one of them on the real world.

import { get, query } from "../base/api.js";
import { h } from "../base/dom.js";
import { me } from "../base/person.js";
import { address } from "../base/router.js";
import { count, percent, titleOf, when } from "../base/words.js";
import { readingCalls } from "../data/calls.js";
import { allItems, layoutOf } from "../data/catalogue.js";
import { card, heading, workspace } from "../parts/page.js";
import { liveTable } from "../parts/table.js";
import { download, takeaway } from "../parts/takeaway.js";
import { predictionCards, reportCards } from "../replay/report.js";
import { markText } from "./terms.js";

const REFRESH_MS = 10_000;

/**
 * @param {import("../base/router.js").Visit} visit
 * @param {() => Object} current the assignment as it now stands
 * @returns {ReturnType<liveTable>} each row links to its policy, once the world may be seen
 */
export function attemptsTable(visit, current) {
  function attempt({ id: submission, attempt, created_at, steps_used, after_release }) {
    const [{ id, layout }, title] = [current(), `Attempt ${attempt}`];
    return [
      layout ? h("a", { href: address("submissions", id, { submission }) }, title) : title,
      h("small", `${when(created_at)}, after ${count(steps_used, "step")}`),
      after_release && h("span.flag", "after a release"),
    ];
  }

  const scores = ({ score, old_score }) => [
    percent(score),
    old_score !== null && h("small", `was ${percent(old_score)}`),
  ];

  const columns = [
    { title: "Submission", cell: attempt },
    { title: "Score", cell: scores, numeric: true },
    { title: "Mark", cell: ({ mark }) => markText(mark), numeric: true },
  ];
  return liveTable(columns, visit);
}

/**
 * @param {import("../base/router.js").Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export async function submission(visit) {
  const { id, params, signal } = visit;
  const path = `/assignments/${id}`;
  const [assignment, report] = await Promise.all([
    get(path, signal),
    get(`${path}/policy${query({ submission: params.submission })}`, signal),
  ]);
  const { owner, attempt, score, id: chosen } = report.submission;
  const listed = () =>
    allItems(`${path}/submissions`, { student: me.staff ? owner : null }, signal);
  const [layout, [{ name }]] = await Promise.all([
    layoutOf(assignment.layout, signal, report.world),
    listed(),
  ]);
  const attempts = attemptsTable(visit, () => assignment);
  visit.poll(() =>
    listed()
      .then(attempts.show)
      .then(() => REFRESH_MS),
  );

  const extras = takeaway(visit, () => ({
    calls: { "This policy": readingCalls(`${path}/policy${query({ submission: chosen })}`) },
    downloads: [
      download("Policy", `${path}/policy`, ["png", "svg", "csv"], {
        submission: chosen,
        panel: params.panel,
      }),
    ],
  }));
  const links = [
    h("a", { href: address("assignments", assignment.id) }, assignment.name),
    " on ",
    h("a", { href: address("worlds", layout.id, { world: report.world }) }, titleOf(layout)),
  ];
  return workspace(
    heading(`${name}, attempt ${attempt}`, [`Score ${percent(score)} in `, links]),
    [(report.prediction ? predictionCards : reportCards)(layout, report, visit), extras.element],
    [card("Attempts", attempts.element, h("p.note", "The best one counts."))],
  );
}
