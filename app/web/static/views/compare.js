// Comparing a sweep's variants: their curves, their summaries and their policies.

import { get, nullIf, query } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { oneAtATime } from "../base/pace.js";
import { address } from "../base/router.js";
import { count, number, percent } from "../base/words.js";
import { learnedFrame, policyFigure } from "../board/policy.js";
import { jobCalls, summaryCalls } from "../data/calls.js";
import { SMALL_CELLS, hasGoals, layoutReader } from "../data/catalogue.js";
import { describeJob, isActive } from "../data/jobs.js";
import { curvesCard } from "../parts/curves.js";
import { card, notes } from "../parts/page.js";
import { COLOURS, swatch } from "../parts/plot.js";
import { sweepCard } from "../parts/sweep.js";
import { liveTable } from "../parts/table.js";
import { download, takeaway } from "../parts/takeaway.js";
import { jobPage } from "./job-page.js";

const USUAL = {
  layout: "cliff-walking",
  alpha: 0.5,
  epsilon: 0.1,
  runs: 20,
  sweep: { algorithm: ["q_learning", "sarsa"] },
};

// A statistic is shown if its `needs` holds for the job. The others are about a learned policy.
const STATISTICS = [
  {
    name: "final_return",
    title: "Final return",
    hint: "The mean return of a run's last episodes, in which it still explores.",
  },
  {
    name: "mean_return",
    title: "Mean return",
    hint: "The mean return of all of a run's episodes.",
  },
  {
    name: "final_length",
    title: "Final steps",
    hint: "The mean length of a run's last episodes.",
    onlyCharted: true,
  },
  {
    name: "expected_return",
    title: "Greedy return",
    hint: "The exact expected return of one episode of the greedy policy.",
  },
  {
    name: "success_rate",
    title: "Success",
    write: percent,
    needs: "goals",
    hint: "The exact probability that the greedy policy reaches a goal.",
  },
  { name: "gap", title: "Gap", hint: "The optimal value minus the value of the greedy policy." },
  {
    name: "optimal_share",
    title: "Optimal",
    write: percent,
    hint: "The share of runs whose greedy policy is optimal.",
  },
  {
    name: "episodes_to_converge",
    title: "Converges at",
    hint: "The episode (or the step) from which the greedy policy stayed the same, or stayed optimal, in the states that it reaches. Runs that did not converge are left out.",
  },
  {
    name: "mean_error",
    title: "Mean error",
    hint: "The root mean square error of the estimated values, averaged over the whole run.",
    needs: "errors",
  },
];

/**
 * @param {import("../base/router.js").Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export function compare(visit) {
  const about = "Run several learners, or several settings of one, on the same seeds.";
  return jobPage(visit, { title: "Compare", about, spec: USUAL, results });
}

/** @returns {import("./job-page.js").Results} */
function results(visit, { job, layout, algorithms }) {
  const path = `/jobs/${job.id}`;
  const known = statisticsOf(job.spec, layout, algorithms);
  const shown = known.filter(({ onlyCharted }) => !onlyCharted);
  const study = job.variants.length > 1 && sweepCard(visit, job, known);
  const layoutWithId = layoutReader(layout, visit.signal);
  const summaries = liveTable(columns(shown, job.spec.runs), visit, () => draw());
  const [policies, difference, cache] = [h("div.policies"), h("p"), new Map()];
  const curves = curvesCard(visit, path, () => extras.refresh());
  const extras = takeaway(visit, () => ({
    calls: { "These summaries": summaryCalls(job.id), "Run it again": jobCalls(job.spec) },
    downloads: [
      curves.download(),
      study && study.download(),
      download("Summaries", `${path}/summary`, ["csv"]),
      download("Runs", `${path}/runs`, ["csv", "npy"]),
      download("Episodes", `${path}/episodes`, ["csv", "npy"], { all: true }),
    ],
  }));

  /** Results do not change once the job has ended, so sorting need not fetch them again. */
  async function result(name, variant) {
    const [url, ended] = [`${path}/${name}${query({ variant })}`, !isActive(job)];
    const response = cache.get(url) ?? (await get(url, visit.signal).catch(nullIf("not_ready")));
    if (ended) cache.set(url, response);
    return response;
  }

  // People can tell only a few colours apart, so only the table's first rows are drawn.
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
      const cards = [];
      for (const row of graded.filter(({ policy }) => policy))
        cards.push(policyCard(row, await layoutWithId(row.policy.layout), visit.signal));
      fill(policies, cards);
    }
    await drawing;
  });

  async function show(latest) {
    job = latest;
    const rows = job.variants.map(({ summary, label }, variant) => {
      const href = address("train", job.id, { variant });
      return { id: variant, variant, summary, href, label };
    });
    summaries.show(rows);
    await Promise.all([draw(), study && study.show()]);
    if (job.status === "succeeded" && rows.length === 2)
      fill(difference, pairedSentence(rows, await result("compare"), shown[0]));
  }

  const isLong = job.variants.length > COLOURS.length;
  const explanation = h(
    "p.note",
    job.spec.runs > 1 && "Each number is a mean over the finished runs, with its 95% interval. ",
    isLong && `Only the first ${COLOURS.length} rows are drawn. Sort the table to choose them.`,
  );
  const meanings = shown.map(({ title, hint }) => h("p.note", h("b", `${title}. `), hint));
  const glossary = h("details", h("summary", "What the columns mean"), meanings);
  return {
    title: describeJob(job.spec, algorithms),
    stage: [
      curves.element,
      study && isLong && study.element,
      card("Summaries", summaries.element, difference, explanation, glossary),
      study && !isLong && study.element,
      policies,
      extras.element,
    ],
    show,
  };
}

function statisticsOf(spec, layout, algorithms) {
  const used = spec.sweep.algorithm ?? [spec.algorithm];
  const predicts = (name) => algorithms.find((each) => each.name === name)?.kind === "prediction";
  const control = !used.every(predicts);
  const holds = {
    control,
    goals: control && hasGoals(layout),
    errors: used.some(predicts) || spec.metrics?.includes("errors"),
  };
  return STATISTICS.filter(({ needs = "control" }) => holds[needs]);
}

const variantLink = ({ href, colour, label }) =>
  h("a.variant", { href }, colour && swatch(colour), label);

function columns(shown, plannedRuns) {
  function statistic({ name, title, write = number, hint }) {
    function cell({ summary }) {
      const { mean, low, high, runs } = summary?.[name] ?? {};
      return [
        write(mean, 3),
        low !== high && h("small", `${write(low, 3)} to ${write(high, 3)}`),
        runs < summary?.runs && h("small", `of ${count(runs, "run")}`),
      ];
    }
    const value = ({ summary }) => summary?.[name]?.mean;
    return { name, title, hint, cell, value, numeric: true };
  }

  function finished({ summary }) {
    const [runs, isPlanner] = [summary?.runs ?? 0, Number.isFinite(summary?.iterations)];
    return [
      number(runs, 1),
      !isPlanner && runs < plannedRuns && h("small", `of ${number(plannedRuns, 1)}`),
    ];
  }

  return [
    { name: "variant", title: "Variant", cell: variantLink, value: ({ variant }) => variant },
    { title: "Runs", hint: "The runs that have finished.", cell: finished, numeric: true },
    ...shown.map(statistic),
  ];
}

function pairedSentence([a, b], comparison, { name, title }) {
  const { mean, low = null, high } = comparison?.[name] ?? {};
  if (low === null) return null;
  const ahead = (name === "mean_error" ? mean < 0 : mean > 0) ? a : b;
  const verdict = low <= 0 && high >= 0 ? "That could be chance" : `So ${ahead.label} is ahead`;
  const interval = `${number(low, 3)} to ${number(high, 3)}`;
  return `On the same seeds, the ${title.toLowerCase()} of ${a.label} minus that of ${b.label} is ${number(mean, 3)} (${interval}). ${verdict}.`;
}

function policyCard(row, layout, signal) {
  const { policy, summary } = row;
  const [figure, frame] = [policyFigure(layout, signal), learnedFrame(policy)];
  figure.show({ ...frame, name: frame.name + (summary.runs > 1 ? ", first run" : "") });
  return card(null, h("h3", variantLink(row)), figure.element, notes(summary.notes));
}
