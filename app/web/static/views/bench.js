// What Train and Compare share: a job's form beside its results, or beside a world until it has any.

import { get } from "../base/api.js";
import { jobCalls } from "../base/calls.js";
import { allAlgorithms, allLayouts, layoutOf } from "../base/catalogue.js";
import { fill, h } from "../base/dom.js";
import { studentNames } from "../base/me.js";
import { oneAtATime } from "../base/pace.js";
import { address } from "../base/router.js";
import { sizeOf, titleOf } from "../base/words.js";
import { Board } from "../board/board.js";
import { jobForm } from "../parts/job-form.js";
import { recentJobs } from "../parts/job-status.js";
import { card, heading, workspace } from "../parts/page.js";
import { takeaway } from "../parts/takeaway.js";

const MOST_RECENT = 6;

/**
 * @typedef {Object} Known
 * @property {Object} job
 * @property {Object} layout
 * @property {Object[]} algorithms
 */

/**
 * @param {import("../base/router.js").Visit} visit
 * @param {Object} view
 * @param {string} view.title
 * @param {string} view.about
 * @param {Object} view.spec what the form starts with, where there is no job
 * @param {(visit: Object, known: Known) => {title: string, actions: any, stage: any}} view.results
 * @returns {Promise<HTMLElement>}
 */
export async function bench(visit, { title, about, spec: usual, results }) {
  const { id, params, signal } = visit;
  const [job, layouts, algorithms, recent, names] = await Promise.all([
    id ? get(`/jobs/${id}`, signal) : null,
    allLayouts(signal),
    allAlgorithms(),
    get(`/jobs?limit=${MOST_RECENT}`, signal),
    studentNames(signal),
  ]);
  const drafted = params.spec && JSON.parse(params.spec);
  const spec = job?.spec ?? drafted ?? { ...usual, layout: params.layout ?? usual.layout };
  const layout = await layoutOf(encodeURIComponent(spec.layout));
  const comparing = Boolean(usual.sweep) || job?.variants.length > 1;
  const options = { spec, layout, layouts, algorithms, comparing };
  const side = (form) => [
    job
      ? card("Run it again", form.element)
      : h("section.card.early", h("h2", "Settings"), form.element),
    recentJobs(recent.items, { layouts, algorithms, names }),
  ];

  if (job) {
    const shown = results(visit, { job, layout, algorithms });
    const world = h("a", { href: address("worlds", layout.id) }, titleOf(layout));
    const top = heading(
      job.spec.name ?? shown.title,
      [job.spec.name && shown.title, " on ", world],
      shown.actions,
    );
    return workspace(top, shown.stage, side(jobForm(options)));
  }

  const [picture, extras] = [card(null), takeaway()];
  const preview = oneAtATime(async () => {
    const asked = form.read();
    extras.show(jobCalls(asked), []);
    const chosen = await layoutOf(asked.layout);
    fill(
      picture,
      chosen.grid && new Board(chosen).element,
      h("p.verdict", chosen.description ?? sizeOf(chosen)),
    );
  });

  function onChange(asked) {
    visit.remember({ layout: null, spec: JSON.stringify(asked) });
    preview();
  }

  const form = jobForm({ ...options, onChange });
  await preview();
  return workspace(heading(title, about), [picture, extras.element], side(form));
}
