// Comparing a sweep's variants: their curves, their summaries and their policies.

import { get, nullIf, query } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { oneAtATime } from "../base/pace.js";
import { count } from "../base/words.js";
import { learnedFrame, policyFigure } from "../board/policy.js";
import { jobCalls, summaryCalls } from "../data/calls.js";
import { SMALL_CELLS, layoutReader } from "../data/catalogue.js";
import { isActive } from "../data/jobs.js";
import { curvesCard } from "../parts/curves.js";
import { featuresCard } from "../parts/features.js";
import { card, notes } from "../parts/page.js";
import { summariesCard, variantLink } from "../parts/summaries.js";
import { sweepCard } from "../parts/sweep.js";
import { download, takeaway } from "../parts/takeaway.js";
import { jobPage } from "./job-page.js";

const USUAL = {
  layout: "cliff-walking",
  alpha: 0.5,
  epsilon: 0.1,
  runs: 20,
  sweep: { algorithm: ["q_learning", "sarsa"] },
};
const MOST_POLICIES = 8;
const MOST_ABOVE_STUDY = 8; // A longer table comes after the parameter study.

/**
 * @param {import("../base/router.js").Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export function compare(visit) {
  const about = "Run several learners, or several settings of one, on the same seeds.";
  return jobPage(visit, { title: "Compare", about, spec: USUAL, results });
}

/** @returns {Promise<import("./job-page.js").Results>} */
async function results(visit, { job, algorithms }) {
  const [path, { signal }] = [`/jobs/${job.id}`, visit];
  const { items: statistics } = await get(`${path}/statistics`, signal);
  const study =
    job.variants.length > 1 && sweepCard(visit, job, statistics, () => extras.refresh());
  const summaries = summariesCard(visit, job, statistics, () => draw());
  const [policies, morePolicies, features] = [h("div.policies"), h("p.note"), h("div.stack")];
  const [verdict, cache] = [h("p.comparison"), new Map()];
  const curves = curvesCard(visit, path, onCurves);
  const extras = takeaway(visit, () => ({
    calls: { "These summaries": summaryCalls(job.id), "Run it again": jobCalls(job.spec) },
    downloads: [
      curves.download(),
      study && study.download(),
      download("Summaries", `${path}/summary`, ["csv", "txt"]),
      download("Runs", `${path}/runs`, ["csv", "npy"]),
      download("Episodes", `${path}/episodes`, ["csv", "npy"], { all: true }),
    ],
  }));
  let [drawn, column] = [[], null]; // The rows, and the column, that the chart shows.

  /** Results do not change once the job has ended, so a tick need not fetch them again. */
  async function result(name, fields) {
    const [url, ended] = [`${path}/${name}${query(fields)}`, !isActive(job)];
    const response = cache.get(url) ?? (await get(url, signal).catch(nullIf("not_ready")));
    if (ended) cache.set(url, response);
    return response;
  }

  const withResult = (name, rows) =>
    Promise.all(
      rows.map(async (row) => ({ ...row, [name]: await result(name, { variant: row.variant }) })),
    );

  const showVerdict = oneAtATime(async () => {
    const [a, b] = drawn.map(({ variant }) => variant);
    const compares = drawn.length === 2 && column && job.status === "succeeded";
    fill(verdict);
    fill(verdict, compares && (await result("curve/verdict", { a, b, column })).sentence);
  });

  function onCurves(axes) {
    column = axes?.column;
    summaries.showStyles(
      new Map(drawn.map(({ variant }, index) => [variant, axes?.styles[index]])),
    );
    extras.refresh();
    showVerdict();
  }

  async function showPolicies() {
    if (isActive(job)) return;
    const finished = summaries.ticked().filter(({ summary }) => summary);
    const placed = await withResult("layout", finished.slice(0, MOST_POLICIES));
    const small = placed.filter(({ layout }) => layout.n_states <= SMALL_CELLS);
    const cards = [];
    for (const row of (await withResult("policy", small)).filter(({ policy }) => policy))
      cards.push(
        policyCard(row, await layoutReader(row.layout, signal)(row.policy.layout), signal),
      );
    fill(policies, cards);
    showFeatures(small);
    const first = `These are the first ${MOST_POLICIES} of ${count(finished.length, "ticked row")}.`;
    fill(morePolicies, cards.length > 0 && finished.length > MOST_POLICIES && first);
  }

  /** Variants that have the same features on a world of the same size share one card. */
  function showFeatures(rows) {
    const nameOf = ({ params }) => params.algorithm ?? job.spec.algorithm;
    const linear = rows.filter(
      (row) => algorithms.find(({ name }) => name === nameOf(row))?.is_linear,
    );
    const groups = Map.groupBy(linear, ({ params, layout }) =>
      JSON.stringify([params.features, layout.n_states]),
    );
    const cards = [...groups.values()].map(([{ variant, layout, label }]) => {
      const fetch = (state) => get(`${path}/features${query({ variant, state })}`, signal);
      return featuresCard(
        signal,
        layout,
        fetch,
        groups.size > 1 ? `Features of ${label}` : "Features",
      );
    });
    fill(
      features,
      cards.map(({ element }) => element),
    );
    for (const each of cards) each.show();
  }

  const draw = oneAtATime(async () => {
    drawn = await withResult("curve", summaries.ticked());
    await curves.show(drawn);
    await showPolicies();
  });

  async function show(latest) {
    job = latest;
    summaries.show(job);
    await Promise.all([draw(), study && study.show()]);
  }

  curves.element.append(verdict);
  const middle = [summaries.element, study && study.element];
  if (job.variants.length > MOST_ABOVE_STUDY) middle.reverse();
  return {
    stage: [curves.element, middle, policies, morePolicies, features, extras.element],
    show,
  };
}

function policyCard(row, layout, signal) {
  const { policy, summary } = row;
  const [figure, frame] = [policyFigure(layout, signal), learnedFrame(policy)];
  const whose = [summary.runs > 1 && "first run", policy.world !== null && `world ${policy.world}`];
  figure.show({
    ...frame,
    style: row.style,
    name: [frame.name, ...whose].filter(Boolean).join(", "),
  });
  return card(null, h("h3", variantLink(row)), figure.element, notes(summary.notes));
}
