// Comparing a sweep's variants: their curves, their summaries and their policies.

import { get, nullIf, query } from "../base/api.js";
import { jobCalls } from "../base/calls.js";
import { SMALL_CELLS } from "../base/catalogue.js";
import { fill, h } from "../base/dom.js";
import { changesOf, followJob, isActive, sweepTitle, variantLabel } from "../base/jobs.js";
import { oneAtATime } from "../base/pace.js";
import { address } from "../base/router.js";
import { count, number, percent } from "../base/words.js";
import { chanceFrame, policyFigure } from "../board/policy.js";
import { curvesCard } from "../parts/curves.js";
import { jobStatus } from "../parts/job-status.js";
import { card, notes } from "../parts/page.js";
import { COLOURS, swatch } from "../parts/plot.js";
import { sortableTable } from "../parts/table.js";
import { download, takeaway } from "../parts/takeaway.js";
import { bench } from "./bench.js";

const USUAL = {
  layout: "cliff-walking",
  alpha: 0.5,
  epsilon: 0.1,
  runs: 20,
  sweep: { algorithm: ["q_learning", "sarsa"] },
};

const FIGURES = [
  [
    "final_return",
    "Final return",
    number,
    "The mean return of the last episodes, exploring included.",
  ],
  ["expected_return", "Greedy return", number, "Exact, for one episode of the greedy policy."],
  ["success_rate", "Success", percent, "The exact chance that the greedy policy reaches a goal."],
  ["gap", "Gap", number, "The optimal value less the greedy policy's."],
  ["optimal_share", "Optimal", percent, "The share of runs whose greedy policy is optimal."],
  [
    "episodes_to_converge",
    "Settles at",
    number,
    "The last episode that changed the greedy policy.",
  ],
];

/**
 * @param {import("../base/router.js").Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export function compare(visit) {
  const about = "Run several learners, or several settings of one, on the same seeds.";
  return bench(visit, { title: "Compare", about, spec: USUAL, results });
}

function results(visit, { job, layout, algorithms }) {
  const path = `/jobs/${job.id}`;
  const sameRules = !changesOf(job.spec.sweep) && !job.spec.sweep.max_steps;
  const curves = curvesCard(visit, sameRules ? { layout, max_steps: job.spec.max_steps } : null);
  const [status, extras, policies, difference] = [
    jobStatus(job.id, "compare"),
    takeaway(),
    h("div.policies"),
    h("p"),
  ];
  const summaries = sortableTable(columns(), visit, () => draw());
  const kept = new Map();

  /** Results stand still once the job has ended, so sorting again need not fetch them again. */
  async function result(name, variant) {
    const url = `${path}/${name}${query({ variant })}`;
    const answer = kept.get(url) ?? (await get(url, visit.signal).catch(nullIf("not_ready")));
    if (!isActive(job)) kept.set(url, answer);
    return answer;
  }

  // There are only so many colours that can be told apart: the table's first rows get them.
  const draw = oneAtATime(async () => {
    const rows = summaries.sorted();
    const first = rows.slice(0, COLOURS.length);
    rows.forEach(
      (row, rank) => (row.colour = COLOURS[rows.length > COLOURS.length ? rank : row.variant]),
    );
    summaries.show(rows.toSorted((a, b) => a.variant - b.variant));
    const each = (name, some) =>
      Promise.all(some.map(async (row) => ({ ...row, [name]: await result(name, row.variant) })));
    const drawing = each("curve", first).then(curves.show);
    if (!isActive(job) && layout.n_states <= SMALL_CELLS) {
      const graded = await each(
        "policy",
        first.filter(({ summary }) => summary),
      );
      fill(
        policies,
        graded.filter(({ policy }) => policy).map((row) => policyCard(row, layout)),
      );
    }
    await drawing;
  });

  async function show(latest) {
    job = latest;
    status.show(job);
    const rows = job.variants.map(({ summary }, variant) => {
      const href = address("train", job.id, { variant });
      return { variant, summary, href, label: variantLabel(job, variant, algorithms) };
    });
    summaries.show(rows);
    await draw();
    if (job.status === "succeeded" && rows.length === 2)
      fill(difference, pairedSentence(rows, await result("compare")));
  }

  status.show(job);
  extras.show(jobCalls(job.spec), [
    download("Curves", `${path}/curve`, ["png", "svg", "csv"]),
    download("Summaries", `${path}/summary`, ["csv"]),
    download("Runs", `${path}/runs`, ["csv", "npy"]),
    download("Episodes", `${path}/episodes`, ["csv", "npy"], "?all=true"),
  ]);
  followJob(job, show, visit.signal);
  const only =
    job.variants.length > COLOURS.length &&
    ` The first ${COLOURS.length} rows are drawn: sort to choose them.`;
  const key = h(
    "p.note",
    `Means over ${count(job.spec.runs, "run")}`,
    job.spec.runs > 1 && ", with 95% intervals",
    ".",
    only,
  );
  return {
    title: sweepTitle(job.spec, algorithms),
    actions: status.element,
    stage: [
      curves.element,
      card("Summaries", summaries.element, difference, key),
      policies,
      extras.element,
    ],
  };
}

const variantLink = ({ href, colour, label }) =>
  h("a.variant", { href }, colour && swatch(colour), label);

function columns() {
  function figure([name, title, write, hint]) {
    function cell({ summary }) {
      const { mean, low, high } = summary?.[name] ?? {};
      return [write(mean, 3), low !== high && h("small", `${write(low, 3)} to ${write(high, 3)}`)];
    }
    return {
      name,
      title,
      hint,
      cell,
      numeric: true,
      value: ({ summary }) => summary?.[name]?.mean,
    };
  }
  return [
    { name: "variant", title: "Variant", cell: variantLink, value: ({ variant }) => variant },
    ...FIGURES.map(figure),
  ];
}

function pairedSentence([a, b], { final_return: difference }) {
  if (!difference || difference.low === null) return null;
  const { mean, low, high } = difference;
  const verdict =
    low <= 0 && high >= 0 ? "that could be chance" : `${(mean > 0 ? a : b).label} is ahead`;
  const interval = `${number(low, 3)} to ${number(high, 3)}`;
  return `Seed for seed, ${a.label} less ${b.label} is ${number(mean, 3)} in final return (${interval}): ${verdict}.`;
}

function policyCard(row, layout) {
  const { policy, summary } = row;
  const figure = policyFigure(layout);
  const { estimates } = policy;
  figure.show(
    estimates
      ? { ...policy, values: estimates, name: "First run's estimate" }
      : chanceFrame(policy),
  );
  return card(null, h("h3", variantLink(row)), figure.element, notes(summary.notes));
}
