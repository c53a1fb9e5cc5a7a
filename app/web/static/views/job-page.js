// What Train and Compare share: a job's form, beside the job's results or a picture of the world.

import { Problem, get, query } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { oneAtATime } from "../base/pace.js";
import { address } from "../base/router.js";
import { sizeOf, titleOf } from "../base/words.js";
import { worldPicture } from "../board/picture.js";
import { jobCalls } from "../data/calls.js";
import { allAlgorithms, allLayouts, fieldSchemas, layoutOf } from "../data/catalogue.js";
import { followJob } from "../data/jobs.js";
import { jobForm } from "../forms/job-form.js";
import { jobControls } from "../parts/job-controls.js";
import { recentCard } from "../parts/lists.js";
import { whose } from "../parts/owner.js";
import { card, heading, workspace } from "../parts/page.js";
import { takeaway } from "../parts/takeaway.js";

/**
 * @typedef {Object} Results
 * @property {string | false} [part] which part of the job is shown
 * @property {import("../base/dom.js").Child} stage
 * @property {import("../base/dom.js").Child} [actions]
 * @property {(job: Object) => Promise<void>} show called whenever the job has changed
 */

/**
 * @param {import("../base/router.js").Visit} visit
 * @param {Object} view
 * @param {string} view.title
 * @param {string} view.about
 * @param {Object} view.spec what the form starts with, where there is no job
 * @param {(visit: Object, known: {job: Object, variant: number, layout: Object, algorithms: Object[]})
 *   => Results | Promise<Results>} view.results `layout` is the world of the variant's first run
 * @returns {Promise<HTMLElement>}
 */
export async function jobPage(visit, { title, about, spec: usual, results }) {
  const { id, params, signal } = visit;
  const [job, layouts, algorithms, schemas] = await Promise.all([
    id ? get(`/jobs/${id}`, signal) : null,
    allLayouts(signal),
    allAlgorithms(),
    fieldSchemas(),
  ]);
  const spec = job?.spec ?? { ...usual, layout: params.layout ?? usual.layout };
  const comparing = Boolean(usual.sweep) || job?.variants.length > 1;
  const form = await jobForm(visit, { spec, layouts, algorithms, schemas, comparing });
  const recent = recentCard(visit, "jobs", { title: "Recent jobs", empty: "There are none yet." });

  if (!job) {
    const settings = h("section.card.early", h("h2", "Settings"), form.element);
    return workspace(heading(title, about), await preview(visit, form), [settings, recent]);
  }

  const variant = Number(params.variant) in job.variants ? Number(params.variant) : 0;
  const layout = await get(`/jobs/${id}/layout${query({ variant })}`, signal);
  const [shown, controls] = [
    await results(visit, { job, variant, layout, algorithms }),
    jobControls(visit, job),
  ];
  const [name, description] = [h("span"), h("span")];

  function showName({ spec, title: whole }) {
    const title = shown.part ? `${whole}: ${shown.part}` : whole;
    fill(name, spec.name ?? title);
    fill(description, spec.name && title);
  }

  showName(job);
  followJob(visit, job, (latest) => {
    showName(latest);
    controls.show(latest);
    return shown.show(latest);
  });
  const world = h("a", { href: address("worlds", layout.id) }, titleOf(layout));
  const subtitle = [await whose(job, "jobs", signal), description, " on ", world];
  const top = heading(name, subtitle, controls.element, shown.actions);
  return workspace(top, shown.stage, [card("Run it again", form.element), recent]);
}

/** The chosen world, and the call that the form would make. */
async function preview(visit, form) {
  const picture = card(null);
  let drawn = null;

  const extras = takeaway(visit, () => {
    try {
      return { calls: { "Run it": jobCalls(form.read()) } };
    } catch (error) {
      if (error instanceof Problem) return {}; // An invalid form has no call.
      throw error;
    }
  });
  const draw = oneAtATime(async () => {
    if (form.layoutId() === drawn) return;
    drawn = form.layoutId();
    const layout = await layoutOf(drawn, visit.signal);
    const description = h("p.verdict", layout.description ?? sizeOf(layout));
    fill(picture, worldPicture(layout), description);
  });
  form.element.addEventListener("input", () => {
    extras.refresh();
    draw();
  });
  await draw();
  return [picture, extras.element];
}
