// The form that posts a job. Its fields come from the schemas of the algorithms and of the world.

import { button, fill, h } from "../base/dom.js";
import { oneAtATime } from "../base/pace.js";
import { go } from "../base/router.js";
import { worldSettings } from "../data/catalogue.js";
import { startJob, viewOf } from "../data/jobs.js";
import { readAll } from "./errors.js";
import { changesField, choicesField } from "./experiment.js";
import { field, form, input, layoutSelect } from "./fields.js";
import { same, settingsOf, typedOf } from "./job-texts.js";
import { parameterSet } from "./parameters.js";
import { sweepForm } from "./sweep-form.js";

const SEVERAL_VALUES = "To try several values of a parameter, press “+\u00a0value” above its box.";

/**
 * @param {import("../base/router.js").Visit} visit it keeps what is typed
 * @param {Object} options
 * @param {Object} options.spec what to start with
 * @param {Object[]} options.layouts
 * @param {Object[]} options.algorithms
 * @param {Object} options.schemas
 * @param {boolean} options.comparing whether several algorithms and values may be given
 * @returns {Promise<{element: HTMLElement, read: () => Object, layoutId: () => string}>} the
 *   element has an `input` event whenever `read` may have changed
 */
export async function jobForm(visit, { spec, layouts, algorithms, schemas, comparing }) {
  let settings = await worldSettings(spec.layout, visit.signal);
  const original = originalOf(spec, settings, algorithms);
  const known = [...algorithms.flatMap(({ parameters }) => parameters), ...settings.numbers];
  const unlisted = Object.keys({ ...spec, ...Object.assign({}, ...[spec.sweep].flat()) }).filter(
    (key) =>
      original.sweeps.some(({ values }) => key in values) &&
      !known.some(({ name }) => name === key),
  );
  const start = visit.kept.job?.sweeps ? visit.kept.job : original;
  const world = layoutSelect(layouts, start.layout);
  const name = input(start.name, {
    placeholder: "optional",
    maxlength: schemas.job.name.maxLength,
  });
  const metrics = choicesField(
    "metrics",
    "More curves, computed exactly",
    start.metrics,
    schemas.metrics,
  );
  const keep = choicesField("keep", "Tables to keep", start.keep);
  const changes = changesField(start.changes, layouts, () =>
    layouts.find(({ id }) => id === world.value),
  );
  const shared = parameterSet(start.shared);
  const [main, usual, rare, more] = [h("div.stack"), h("div.fields"), h("div.fields"), h("div")];
  const content = h("div.stack.tight", more, rare, keep.element, changes.element);
  const details = h("details", h("summary", "More settings"), content);
  let [sweeps, planned, sharedFields] = [[], [], []];

  function showSweeps(typed) {
    const prefixOf = (index) => (typed.length > 1 ? `${index}.` : "");
    sweeps = typed.map((each, index) =>
      sweepForm(each, { algorithms, unlisted, comparing, prefix: prefixOf(index) }),
    );
    planned = sweeps.map((sweep) => sweep.plans());
    arrange();
    fill(main, sweeps.length > 1 ? sweeps.map(framed) : sweeps[0].usual);
    fill(more, sweeps.length === 1 && sweeps[0].more);
  }

  function framed(sweep, index) {
    const drop = button("Remove", () => changeSweeps((all) => all.toSpliced(index, 1)), ".quiet");
    drop.ariaLabel = `Remove sweep ${index + 1}`;
    const summary = h("summary", "Its other settings");
    const others = h("details", { open: sweep.hasRareValues() }, summary, sweep.more);
    const top = h("div.spread", h("h3", `Sweep ${index + 1}`), drop);
    return h("section.stack.tight.sweep", top, sweep.usual, others);
  }

  function changeSweeps(change) {
    showSweeps(change(sweeps.map((sweep) => sweep.typed())));
    element.dispatchEvent(new Event("input"));
  }

  function arrange() {
    for (const sweep of sweeps) sweep.arrange(settings);
    const chosen = sweeps.flatMap((sweep) => sweep.algorithms());
    metrics.offer(chosen.flatMap((each) => each.metrics));
    keep.offer(chosen.flatMap((each) => each.tables ?? []));
    changes.element.hidden = planned.every(Boolean);
    const hasRuns = !changes.element.hidden || settings.is_family;
    const hasWorld = settings.is_family || "world" in original.shared;
    const names = [hasRuns && "runs", hasWorld && "world", "seed"].filter(Boolean);
    sharedFields = names.map((each) => shared.fieldOf(sharedParameter(each, schemas)));
    fill(
      usual,
      sharedFields.slice(0, -1).map((each) => each.element),
    );
    fill(rare, sharedFields.at(-1).element);
  }

  /** A value of the old job that suits only its world, or only its algorithm, is not carried over. */
  function dropInherited(sweep, key) {
    const texts = ({ values }) => values[key]?.map(({ start }) => start);
    if (original.sweeps.some((each) => same(texts(each), texts(sweep.typed())))) sweep.forget(key);
  }

  const followWorld = oneAtATime(async () => {
    if (world.value === settings.id) return;
    settings = await worldSettings(world.value, visit.signal);
    element.dispatchEvent(new Event("input"));
  });

  function onInput({ target }) {
    if (target === world) {
      for (const sweep of sweeps) dropInherited(sweep, "max_steps");
      shared.forget("world");
      changes.refresh();
      followWorld();
    }
    sweeps.forEach((sweep, index) => {
      if (planned[index] !== sweep.plans()) dropInherited(sweep, "snapshot_every");
      planned[index] = sweep.plans();
    });
    if (!target.matches("input:not([type])")) arrange(); // Typing changes no other field.
    visit.keep({ job: typed() });
  }

  const typed = () => ({
    layout: world.value,
    name: name.value,
    metrics: metrics.read(),
    keep: keep.read(),
    changes: changes.typed(),
    shared: shared.typed(),
    sweeps: sweeps.map((sweep) => sweep.typed()),
  });

  function read() {
    const lists = { metrics, keep, ...(!changes.element.hidden && { changes }) };
    const parts = [sweeps, sharedFields, Object.values(lists)];
    const [own, fixed, listed] = readAll(parts.map((boxes) => ({ read: () => readAll(boxes) })));
    const { sweep, ...ofSweeps } = settingsOf(own);
    const others = [
      ...sharedFields.map(({ parameter }, index) => [parameter.name, fixed[index][0]]),
      ...Object.keys(lists).flatMap((key, index) =>
        listed[index].length ? [[key, listed[index]]] : [],
      ),
    ];
    const heading = { layout: world.value, name: name.value.trim() || undefined };
    return { ...heading, ...ofSweeps, ...Object.fromEntries(others), sweep };
  }

  async function submit() {
    await followWorld();
    const job = await startJob(read());
    go(viewOf(job.spec), job.id);
  }

  const addSweep = button("Add a sweep with other settings", () =>
    changeSweeps((all) => [...all, all.at(-1)]),
  );
  const element = form(
    comparing ? "Compare" : "Train",
    submit,
    field("layout", "World", world),
    main,
    comparing && [h("p.note", SEVERAL_VALUES), addSweep],
    usual,
    metrics.element,
    details,
    field("name", "Name", name),
  );
  if (world.selectedIndex >= 0 && world.value !== settings.id)
    settings = await worldSettings(world.value, visit.signal);
  element.addEventListener("input", onInput);
  showSweeps(start.sweeps);
  // No setting that changes the result may be out of sight. Every job has a seed, though.
  details.open =
    start.changes.length + start.keep.length > 0 ||
    (sweeps.length === 1 && sweeps[0].hasRareValues());
  return { element, read, layoutId: () => world.value };
}

/** A stored job of planners may have no `snapshot_every`, although a new one is offered 1. */
function originalOf(spec, settings, algorithms) {
  const swept = [spec.sweep ?? {}].flat().flatMap(Object.keys);
  const setsCap = ({ name, of_family }) =>
    swept.includes(name) && (of_family || name === "horizon");
  const cap = settings.numbers.some(setsCap) && { max_steps: undefined };
  const typed = typedOf(spec, { ...settings.automatic, ...cap, runs: 1 });
  const isPlanner = (name) => algorithms.find((each) => each.name === name)?.kind === "planner";
  for (const { algorithms: names, values } of typed.sweeps)
    if (names.every(isPlanner)) values.snapshot_every ??= [{ start: "" }];
  return typed;
}

function sharedParameter(name, { job }) {
  const placeholder = { runs: "1", seed: "random", world: "one for each run" }[name];
  // A world's number may have more digits than JavaScript's numbers hold.
  const schema = name === "world" ? { type: "digits" } : job[name];
  return { name, description: job[name].description, schema, placeholder };
}
