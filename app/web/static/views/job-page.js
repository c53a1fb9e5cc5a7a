// What Train and Compare share: a job's form, beside the job's results or a picture of the world.

import { Problem, compute, get, query } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { oneAtATime } from "../base/pace.js";
import { address } from "../base/router.js";
import { sizeOf, titleOf } from "../base/words.js";
import { worldPicture } from "../board/picture.js";
import { jobCalls } from "../data/calls.js";
import {
  SMALL_CELLS,
  allAlgorithms,
  allLayouts,
  fieldSchemas,
  layoutOf,
} from "../data/catalogue.js";
import { followJob } from "../data/jobs.js";
import { jobForm } from "../forms/job-form.js";
import { featuresCard } from "../parts/features.js";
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
    return workspace(heading(title, about), await preview(visit, form, algorithms), [
      settings,
      recent,
    ]);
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
async function preview(visit, form, algorithms) {
  const [picture, holder, { signal }] = [card(null), h("div.stack"), visit];
  let [layout, features, asked] = [null, null, null];

  function validSpec() {
    try {
      return form.read();
    } catch (error) {
      if (error instanceof Problem) return null;
      throw error;
    }
  }

  /** The features of the form's first linear learner, if it has any. */
  function chosenFeatures(spec) {
    const isLinear = (name) => algorithms.find((each) => each.name === name)?.is_linear;
    const sweep = [spec.sweep]
      .flat()
      .find((each) => (each.algorithm ?? [spec.algorithm]).some(isLinear));
    return sweep && (sweep.features?.[0] ?? spec.features ?? layout.features);
  }

  async function drawWorld() {
    layout = await layoutOf(form.layoutId(), signal);
    fill(picture, worldPicture(layout), h("p.verdict", layout.description ?? sizeOf(layout)));
    [features, asked] = [null, null];
    fill(holder);
  }

  const draw = oneAtATime(async () => {
    if (form.layoutId() !== layout?.id) await drawWorld();
    const spec = validSpec();
    if (!spec) return;
    const chosen = (layout.n_states <= SMALL_CELLS && chosenFeatures(spec)) || null;
    if (JSON.stringify(chosen) === JSON.stringify(asked)) return;
    asked = chosen;
    const fetch = (state) =>
      compute(`/layouts/${layout.id}/features`, { features: asked, state }, signal);
    features = asked && (features ?? featuresCard(signal, layout, fetch));
    fill(holder, features?.element);
    await features?.show();
  });
  const extras = takeaway(visit, () => {
    const spec = validSpec();
    return spec ? { calls: { "Run it": jobCalls(spec) } } : {};
  });
  form.element.addEventListener("input", () => {
    extras.refresh();
    draw();
  });
  await draw();
  return [picture, holder, extras.element];
}
