// Training one learner or planner, and replaying how it learned.

import { get, query } from "../base/api.js";
import { jobCalls } from "../base/calls.js";
import { fill, h } from "../base/dom.js";
import { changesOf, followJob, isActive, settingsOf, variantLabel } from "../base/jobs.js";
import { solutionOf } from "../base/exact.js";
import { address } from "../base/router.js";
import { count, number, percent, place } from "../base/words.js";
import { hasRoom } from "../board/marks.js";
import { chanceFrame } from "../board/policy.js";
import { curvesCard } from "../parts/curves.js";
import { jobStatus } from "../parts/job-status.js";
import { card, figures, notes, switcher } from "../parts/page.js";
import { COLOURS } from "../parts/plot.js";
import { Replay } from "../parts/replay.js";
import { download, takeaway } from "../parts/takeaway.js";
import { bench } from "./bench.js";

/**
 * @param {import("../base/router.js").Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export function train(visit) {
  const about = "Choose a world and a learner, then replay how it learned.";
  return bench(visit, { title: "Train", about, spec: { layout: "obstacles-5x5" }, results });
}

function results(visit, { job, layout, algorithms }) {
  const { params, signal } = visit;
  const variant = Number(params.variant) in job.variants ? Number(params.variant) : 0;
  const settings = settingsOf(job, variant);
  const { kind } = algorithms.find(({ name }) => name === settings.algorithm);
  const label = variantLabel(job, variant, algorithms);
  const [status, extras] = [jobStatus(job.id, "train"), takeaway()];
  const curves = curvesCard(
    visit,
    changesOf(settings) ? null : { layout, max_steps: settings.max_steps },
  );
  const [grade, remarks] = [h("div"), h("div")];
  const offer = (at) =>
    extras.show(jobCalls(job.spec), downloads(job.id, layout, kind, { variant, at }));

  function onDraw({ policy }) {
    fill(grade, gradeOf(policy));
    curves.mark(policy.at);
    offer(policy.at);
    pointed.show();
  }

  const onRest = (at) => visit.remember({ at });
  const replay = new Replay({
    job: job.id,
    variant,
    layout,
    settings,
    signal,
    onDraw,
    onRest,
  });
  const [pointed, contents] = [
    pointedCell(replay, layout),
    cellContents(visit, replay, layout, kind),
  ];
  let wanted = params.autoplay ? 1 : Number(params.at);

  async function show(latest) {
    status.show(latest);
    const sentences = latest.variants[variant].summary?.notes ?? [];
    fill(remarks, sentences.length > 0 && h("b.note", "In the end"), notes(sentences));
    const [curve] = await Promise.all([
      get(`/jobs/${job.id}/curve${query({ variant })}`, signal),
      replay.refresh(wanted),
    ]);
    if (replay.snapshot) wanted = undefined;
    if (kind === "baseline" && latest.status === "succeeded") {
      const policy = await get(`/jobs/${job.id}/policy${query({ variant })}`, signal);
      replay.figure.show(chanceFrame(policy));
      fill(grade, gradeOf(policy));
    }
    if (params.autoplay && !isActive(latest)) {
      visit.remember({ autoplay: null });
      replay.timeline.play();
    }
    await curves.show([{ label, colour: COLOURS[0], curve }]);
  }

  async function fixScale() {
    const solution = await solutionOf(layout, settings, signal);
    if (solution) replay.scaleTo(solution, settings.initial_q ?? 0);
    replay.redraw();
  }

  status.show(job);
  offer();
  followJob(job, show, signal);
  if (kind !== "baseline") fixScale();
  const all =
    job.variants.length > 1 && h("a.button", { href: address("compare", job.id) }, "All variants");
  const top =
    kind !== "baseline" &&
    h("div.spread", pointed.element, h("div.row", wrongToggle(visit, replay), contents));
  const stage = card(null, top, replay.figure.element, replay.timeline.element, grade, remarks);
  return {
    title: label,
    actions: [status.element, all],
    stage: [stage, curves.element, extras.element],
  };
}

/** The choice between four Q-values in each cell and one value, where there is room for both. */
function cellContents(visit, replay, layout, kind) {
  if (!hasRoom(layout)) return null;
  const chosen = visit.params.cells ?? (kind === "learner" && layout.width <= 12 ? "q" : "values");
  replay.showsQ = chosen === "q";
  return switcher("In each cell", { q: "Q-values", values: "Values" }, chosen, (cells) => {
    visit.remember({ cells });
    replay.showsQ = cells === "q";
    replay.redraw();
  });
}

function wrongToggle(visit, replay) {
  function onchange({ target }) {
    replay.marksWrong = target.checked;
    visit.remember({ wrong: target.checked ? null : "hidden" });
    replay.redraw();
  }
  replay.marksWrong = visit.params.wrong !== "hidden";
  return h(
    "label.chip",
    h("input", { type: "checkbox", checked: replay.marksWrong, onchange }),
    "Mistakes",
  );
}

/** A line with the Q-values of the cell pointed at, for when they are too small to read in it. */
function pointedCell(replay, layout) {
  const element = h("p.note.pointed");
  let pointed = null;

  function show() {
    const { q, policy } = replay.snapshot ?? {};
    if (!q || !layout.grid) return;
    const entry = (value, action) =>
      h("span", `${layout.action_names[action]} `, h("b", number(value, 3)));
    const values =
      policy.actions[pointed] >= 0 ? q[pointed].map(entry) : "No action is taken here.";
    fill(
      element,
      pointed === null
        ? "Point at a cell to read its Q-values."
        : [h("span", place(layout, pointed)), values],
    );
  }

  replay.figure.board?.point((state) => {
    pointed = state;
    show();
  });
  return { element, show };
}

function gradeOf({ evaluation, path }) {
  return figures({
    "From the start": evaluation.optimal ? h("span.good", "optimal") : "not optimal",
    "Gap to optimum": number(evaluation.gap, 3),
    "Expected return": number(evaluation.expected_return),
    "Reaches a goal": percent(evaluation.success_rate),
    "Likeliest route": path.length ? count(path.length - 1, "step") : "never ends",
  });
}

function downloads(id, layout, kind, { variant, at }) {
  const [path, whole, moment] = [`/jobs/${id}`, query({ variant }), query({ variant, at })];
  return [
    download("Policy", `${path}/policy`, [...(layout.grid ? ["png", "svg"] : []), "csv"], moment),
    kind !== "baseline" && download("Q-table", `${path}/q`, ["csv", "npy"], moment),
    download("Curve", `${path}/curve`, ["png", "svg", "csv"], whole),
    kind !== "planner" && download("Episodes", `${path}/episodes`, ["csv", "npy"], whole),
  ];
}
