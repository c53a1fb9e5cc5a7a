// Training one learner or planner, and replaying how it learned.

import { get, nullIf, query } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { address } from "../base/router.js";
import { count, number, percent, place } from "../base/words.js";
import { hasQuarters } from "../board/overlays.js";
import { exactFrame } from "../board/policy.js";
import { jobCalls, policyCalls } from "../data/calls.js";
import { solutionOf } from "../data/exact.js";
import { describeJob, isActive, settingsOf } from "../data/jobs.js";
import { curvesCard } from "../parts/curves.js";
import { card, notes, statistics, switcher } from "../parts/page.js";
import { COLOURS } from "../parts/plot.js";
import { Replay } from "../parts/replay.js";
import { download, takeaway } from "../parts/takeaway.js";
import { jobPage } from "./job-page.js";

const PLANNERS_UNITS = { value_iteration: "Sweep", policy_iteration: "Iteration" };

/**
 * @param {import("../base/router.js").Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export function train(visit) {
  const about = "Choose a world and a learner, then replay how it learned.";
  return jobPage(visit, { title: "Train", about, spec: { layout: "obstacles-5x5" }, results });
}

/** @returns {import("./job-page.js").Results} */
function results(visit, { job, layout, algorithms }) {
  const { params, signal } = visit;
  const variant = Number(params.variant) in job.variants ? Number(params.variant) : 0;
  const [path, settings] = [`/jobs/${job.id}`, settingsOf(job, variant)];
  const algorithm = algorithms.find(({ name }) => name === settings.algorithm);
  const { kind = "learner", has_q: hasQ = true } = algorithm ?? {}; // A user's learner may be gone.
  const runs = kind === "planner" ? 1 : settings.runs;
  const { label } = job.variants[variant];
  const [grade, remarks] = [h("div"), h("div")];
  const result = (name) =>
    get(`${path}/${name}${query({ variant })}`, signal).catch(nullIf("not_ready"));
  let policy = null; // The one on screen.
  let wanted = params.autoplay ? 1 : Number(params.at);

  const curves = curvesCard(visit, path, () => extras.refresh());
  const extras = takeaway(visit, () => {
    const which = { variant, at: policy?.at ?? undefined };
    return {
      calls: {
        ...(policy && { "This policy": policyCalls(job.id, which) }),
        "Run it again": jobCalls(job.spec),
      },
      downloads: [
        ...(policy ? policyDownloads(path, layout, { kind, hasQ }, which) : []),
        curves.download(),
        curves.download() &&
          kind !== "planner" &&
          download("Episodes", `${path}/episodes`, ["csv", "npy"], { variant }),
      ],
    };
  });

  function showGrade(latest) {
    policy = latest;
    const whose =
      runs > 1 && kind !== "baseline" ? `The first of ${count(runs, "run")}` : "This policy";
    fill(grade, h("p.note", `${whose}, graded exactly`), gradeOf(policy));
    extras.refresh();
  }

  function onDraw(snapshot) {
    showGrade(snapshot.policy);
    curves.mark(policy.at);
    pointed.show();
  }

  const time =
    kind === "planner"
      ? { unit: PLANNERS_UNITS[settings.algorithm] }
      : {
          unit: settings.total_steps ? "Step" : "Episode",
          last: settings.total_steps ?? settings.episodes,
        };
  const onRest = (at) => visit.remember({ at });
  const replay = new Replay({
    path,
    which: { variant },
    layout,
    hasQ,
    ...time,
    signal,
    onDraw,
    onRest,
  });
  const pointed = pointedCell(replay, layout);
  const options = h(
    "div.row",
    wrongToggle(visit, replay),
    hasQ && cellContents(visit, replay, layout, kind),
  );

  /** The random baseline has no snapshots, and its policy never changes. */
  async function showBaseline() {
    const random = await result("policy");
    if (!random) return;
    replay.figure.show(exactFrame(random, "Value"));
    showGrade(random);
  }

  async function show(latest) {
    job = latest;
    const [curve] = await Promise.all([
      result("curve"),
      kind === "baseline" ? showBaseline() : replay.refresh(wanted),
    ]);
    if (replay.snapshot) wanted = undefined;
    fill(remarks, remarksOn(job, variant, policy));
    if (params.autoplay && !isActive(job)) {
      visit.remember({ autoplay: null });
      if (replay.snapshot) replay.timeline.play();
    }
    await curves.show([{ label, variant, colour: COLOURS[0], curve }]);
  }

  async function fixScale() {
    const solution = await solutionOf(layout, settings, signal);
    if (solution) replay.scaleTo(solution, settings.initial_q ?? 0);
    replay.redraw();
  }

  if (kind !== "baseline") fixScale();
  const top = kind !== "baseline" && h("div.spread", pointed.element, options);
  const stage = card(null, top, replay.figure.element, replay.timeline.element, grade, remarks);
  return {
    title: describeJob(job.spec, algorithms) + (job.variants.length > 1 ? `: ${label}` : ""),
    actions:
      job.variants.length > 1 &&
      h("a.button", { href: address("compare", job.id) }, "All variants"),
    stage: [stage, curves.element, extras.element],
    show,
  };
}

/** The notes are about all the finished runs, whereas the grid shows only the first run. */
function remarksOn(job, variant, policy) {
  const { summary } = job.variants[variant];
  if (!policy && !isActive(job))
    return h("p.note", "There is no policy to show, because the job ended before it had one.");
  if (!summary?.notes.length) return null;
  const about = summary.runs > 1 ? `At the end of ${count(summary.runs, "run")}` : "At the end";
  return [h("b.note", about), notes(summary.notes)];
}

/** The choice between four Q-values in each cell and one value, where there is room for both. */
function cellContents(visit, replay, layout, kind) {
  if (!hasQuarters(layout)) return null;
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
      value !== null && h("span", `${layout.action_names[action]} `, h("b", number(value, 3)));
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
  return statistics({
    "From the start": evaluation.optimal ? h("span.good", "optimal") : "not optimal",
    "Gap to optimum": number(evaluation.gap, 3),
    "Expected return": number(evaluation.expected_return),
    "Reaches a goal": evaluation.success_rate !== null && percent(evaluation.success_rate),
    "Likeliest route": path.length ? count(path.length - 1, "step") : "never ends",
  });
}

function policyDownloads(path, layout, { kind, hasQ }, which) {
  const formats = [...(layout.grid ? ["png", "svg"] : []), "csv"];
  if (kind === "baseline") return [download("Policy", `${path}/policy`, formats, which)];
  // The grid shows the run's own estimates, so the picture does too.
  const title = kind === "planner" || !hasQ ? "Policy and values" : "Policy and max Q";
  return [
    download(title, `${path}/policy`, formats, { ...which, heat: "estimates" }),
    hasQ && download("Q-table", `${path}/q`, ["csv", "npy"], which),
  ];
}
