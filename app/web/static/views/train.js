// Training one learner or planner, and replaying how it learned.

import { get, nullIf, query } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { address } from "../base/router.js";
import { count } from "../base/words.js";
import { learnedFrame } from "../board/policy.js";
import { jobCalls, policyCalls, tableCalls } from "../data/calls.js";
import { layoutReader } from "../data/catalogue.js";
import { isActive, settingsOf } from "../data/jobs.js";
import { curvesCard } from "../parts/curves.js";
import { featuresCard } from "../parts/features.js";
import { historyCard } from "../parts/history.js";
import { card, notes } from "../parts/page.js";
import { download, takeaway } from "../parts/takeaway.js";
import { policyDownloads, replayControls } from "../replay/controls.js";
import { errorOf, gradeOf } from "../replay/grade.js";
import { Replay } from "../replay/replay.js";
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

/** @returns {Promise<import("./job-page.js").Results>} */
async function results(visit, { job, variant, layout, algorithms }) {
  const { params, signal } = visit;
  const [path, settings] = [`/jobs/${job.id}`, settingsOf(job, variant)];
  const algorithm = algorithms.find(({ name }) => name === settings.algorithm);
  const { kind = "learner", has_q: hasQ = true } = algorithm ?? {}; // A user's learner may be gone.
  const predicts = kind === "prediction";
  const runs = kind === "planner" && layout.world === null ? 1 : settings.runs;
  const { label } = job.variants[variant];
  const [grade, remarks] = [h("div"), h("div")];
  const result = (name) =>
    get(`${path}/${name}${query({ variant })}`, signal).catch(nullIf("not_ready"));
  const { names: kept } = await result("tables");
  let policy = null; // The one on screen.
  let wanted = params.autoplay ? 1 : Number(params.at);

  const curves = curvesCard(visit, path, () => extras.refresh());
  const isLinear = Boolean(algorithm?.is_linear);
  const weights =
    isLinear && historyCard(visit, path, { name: "weights", variant }, () => extras.refresh());
  const features =
    isLinear &&
    featuresCard(signal, layout, (state) =>
      get(`${path}/features${query({ variant, state })}`, signal),
    );
  const extras = takeaway(visit, () => {
    const which = { variant, at: policy?.at ?? undefined };
    return {
      calls: {
        ...(policy && { "This policy": policyCalls(job.id, which, policy) }),
        ...(policy && kept.length > 0 && { "Its tables": tableCalls(job.id, which, kept) }),
        "Run it again": jobCalls(job.spec),
      },
      downloads: [
        ...(policy
          ? policyDownloads(path, policy, {
              hasQ,
              which,
              marksWrong: !params.wrong,
              reference: replay.reference,
              panel: replay.figure.panel(),
            })
          : []),
        ...(policy ? kept : []).map((name) =>
          download(`Table ${name}`, `${path}/tables/${name}`, ["npy"], which),
        ),
        weights && weights.download(),
        curves.download(),
        curves.download() &&
          kind !== "planner" &&
          download("Episodes", `${path}/episodes`, ["csv", "npy"], { variant }),
      ],
    };
  });

  function showGrade(latest) {
    policy = latest;
    const only = predicts ? "These estimates" : "This policy";
    const whose = runs > 1 && kind !== "baseline" ? `The first of ${count(runs, "run")}` : only;
    const where = policy.world === null ? "" : ` on world ${policy.world}`;
    fill(
      grade,
      h("p.note", `${whose}, graded exactly${where}`),
      (predicts ? errorOf : gradeOf)(policy),
    );
    extras.refresh();
  }

  function onDraw(snapshot) {
    showGrade(snapshot.policy);
    for (const chart of [curves, weights]) if (chart) chart.mark(policy.at);
    controls.show();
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
  const controls = replayControls(visit, replay, layout, kind);

  /** The random baseline has no snapshots, and its policy never changes. */
  async function showBaseline() {
    const random = await result("policy");
    if (!random) return;
    replay.figure.show({
      ...learnedFrame(random),
      layout: await layoutReader(layout, signal)(random.layout, random.world),
    });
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
    await Promise.all([curves.show([{ label, variant, curve }]), weights && weights.show()]);
  }

  if (features) features.show();
  const top = kind !== "baseline" && controls.element;
  const stage = card(null, top, replay.figure.element, replay.timeline.element, grade, remarks);
  return {
    part: job.variants.length > 1 && label,
    actions:
      job.variants.length > 1 &&
      h("a.button", { href: address("compare", job.id) }, "All variants"),
    stage: [stage, curves.element, weights?.element, features?.element, extras.element],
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
