// The form that posts a job. Its fields come from the schemas of the algorithms.

import { fill, h } from "../base/dom.js";
import { go } from "../base/router.js";
import { startJob, viewOf } from "../data/jobs.js";
import { oneOf, severalOf } from "./algorithms.js";
import { invalid } from "./errors.js";
import { changesField, metricsField } from "./experiment.js";
import { field, form, input, layoutSelect } from "./fields.js";
import { parameterField, textsOf } from "./parameters.js";

const RARELY_USED = ["max_steps", "initial_q", "max_iterations", "snapshot_every", "seed"];
const MOST_STATES_FOR_EVERY_SWEEP = 1024;

// The API takes either `episodes` or `total_steps`. This choice shows one box, and is not sent.
const LENGTH = {
  name: "run length",
  description: "Whether a run ends after a number of episodes, or after a number of steps.",
  schema: { enum: ["episodes", "total_steps"] },
  default_value: "episodes",
};
const USUAL_STEPS = 10_000;

function withLengthChoice(parameter) {
  if (!LENGTH.schema.enum.includes(parameter.name)) return parameter;
  const only_with = { parameter: LENGTH.name, value: parameter.name };
  return [LENGTH, { ...parameter, only_with, required: parameter.name === "total_steps" }];
}

const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const arePlanners = (algorithms) => algorithms.every(({ kind }) => kind === "planner");

/**
 * @typedef {Object} Typed everything in the form, as it was typed
 * @property {string} layout
 * @property {string} name
 * @property {string[]} algorithms
 * @property {string[]} metrics
 * @property {Object[]} changes
 * @property {Object<string, import("./parameters.js").Texts[]>} values by parameter
 */

/** @returns {Typed} a spec as the form shows it, without what was filled in automatically */
function typedOf(
  { layout: id, name, sweep = {}, metrics = [], changes = [], ...fixed },
  layout,
  algorithms,
) {
  const lists = Object.entries(fixed).map(([key, value]) => [key, [value]]);
  const { algorithm: used = ["q_learning"], ...given } = { ...Object.fromEntries(lists), ...sweep };
  if (given.total_steps?.[0]) given[LENGTH.name] = ["total_steps"];
  else given.total_steps = [USUAL_STEPS];
  const automatic = { gamma: layout.gamma, max_steps: layout.max_steps, runs: 1 };
  if (arePlanners(algorithms.filter((each) => used.includes(each.name))))
    automatic.snapshot_every = 1;
  const values = Object.entries(given)
    .filter(([key, list]) => !(key in automatic && same(list, [automatic[key]])))
    .map(([key, list]) => [key, list.map(textsOf)]);
  return {
    layout: id,
    name: name ?? "",
    algorithms: used,
    metrics,
    changes,
    values: Object.fromEntries(values),
  };
}

/**
 * @param {import("../base/router.js").Visit} visit it keeps what is typed
 * @param {Object} options
 * @param {Object} options.spec what to start with
 * @param {Object} options.layout the spec's layout
 * @param {Object[]} options.layouts
 * @param {Object[]} options.algorithms
 * @param {Object} options.schemas
 * @param {boolean} options.comparing whether several algorithms and values may be given
 * @returns {{element: HTMLElement, read: () => Object, layoutId: () => string}}
 */
export function jobForm(visit, { spec, layout, layouts, algorithms, schemas, comparing }) {
  const original = typedOf(spec, layout, algorithms);
  const start = visit.kept.job ?? original;
  const world = layoutSelect(layouts, start.layout);
  const name = input(start.name, {
    placeholder: "optional",
    maxlength: schemas.job.name.maxLength,
  });
  const picker = (comparing ? severalOf : oneOf)(algorithms, start.algorithms);
  const [usual, more] = [h("div.fields"), h("div.fields")];
  const chosenLayout = () => layouts.find(({ id }) => id === world.value);
  const [metrics, changes] = [
    metricsField(start.metrics),
    changesField(start.changes, layouts, chosenLayout),
  ];
  const details = h(
    "details",
    h("summary", "More settings"),
    h("div.stack.tight", more, changes.element),
  );
  const values = { ...start.values }; // They stay while their algorithm is not chosen.
  const fields = new Map();
  let parameters = [];
  let plans = arePlanners(picker.read());

  const isOfGrid = (key) => schemas.grid_numbers.includes(key);
  // A job that a program made may have other fields. They are shown as JSON, and not dropped.
  const listed = algorithms.flatMap((each) => each.parameters.map((parameter) => parameter.name));
  const unlisted = Object.keys(original.values).filter(
    (key) => ![...listed, "runs", "seed", LENGTH.name].includes(key) && !isOfGrid(key),
  );
  const isRare = (key) => RARELY_USED.includes(key) || isOfGrid(key);
  const extra = (key, schema, placeholder) => ({ name: key, ...schema, schema, placeholder });

  /** Some parameters apply only with one value of another, such as a temperature with softmax. */
  function applies({ only_with: condition }) {
    const typed = condition && fields.get(condition.parameter)?.typed();
    return !typed || typed.some(({ start }) => start === String(condition.value));
  }

  function arrange() {
    const { runs, seed } = schemas.job;
    const ofRuns = [extra("runs", runs, String(runs.default)), extra("seed", seed, "random")];
    const ofGrid = schemas.grid_numbers.map((key) =>
      extra(key, schemas.layout[key], "the world's"),
    );
    const all = [
      ...picker
        .read()
        .flatMap((algorithm) => algorithm.parameters)
        .flatMap(withLengthChoice),
      ...(plans ? [] : ofRuns),
      ...(comparing && chosenLayout().width ? ofGrid : []),
      ...unlisted.map((key) => extra(key, {}, "none")),
    ];
    for (const parameter of all) {
      if (fields.has(parameter.name)) continue;
      const typed = values[parameter.name] ?? [textsOf(parameter.default_value)];
      const sweepable = comparing && ![...ofRuns, LENGTH].includes(parameter);
      fields.set(parameter.name, parameterField(parameter, typed, sweepable));
    }
    parameters = [...new Map(all.filter(applies).map((each) => [each.name, each])).values()];
    metrics.offer(picker.read());
    changes.element.hidden = plans;
    const elements = (rare) =>
      parameters
        .filter((each) => isRare(each.name) === rare)
        .map((each) => fields.get(each.name).element);
    fill(usual, elements(false));
    fill(more, elements(true));
  }

  /** A value of the old job that suits only its world, or only its algorithm, is not carried over. */
  function dropInherited(key) {
    const starts = (list) => list?.map(({ start }) => start);
    if (!same(starts(values[key]), starts(original.values[key]))) return;
    delete values[key];
    fields.delete(key);
  }

  function onInput({ target }) {
    for (const [key, each] of fields) values[key] = each.typed();
    if (target === world) {
      dropInherited("max_steps");
      changes.refresh();
    }
    if (plans !== arePlanners(picker.read())) dropInherited("snapshot_every");
    plans = arePlanners(picker.read());
    if (!target.matches("input:not([type])")) arrange(); // Typing changes no other field.
    const chosen = picker.read().map((each) => each.name);
    visit.keep({
      job: {
        layout: world.value,
        name: name.value,
        algorithms: chosen,
        metrics: metrics.read(),
        changes: changes.typed(),
        values,
      },
    });
  }

  /** Two of a user's learners may give one parameter different defaults. */
  function isDefault(key, list) {
    const declared = picker
      .read()
      .flatMap((each) => each.parameters)
      .filter((each) => each.name === key);
    return (
      declared.length > 0 && declared.every(({ default_value }) => same(list, [default_value]))
    );
  }

  function read() {
    const lists = { algorithm: picker.read().map((each) => each.name) };
    if (!lists.algorithm.length) throw invalid("algorithm", "Choose at least one algorithm.");
    for (const parameter of parameters.filter((each) => each !== LENGTH)) {
      const list = fields.get(parameter.name).read();
      if (list.length && !isDefault(parameter.name, list)) lists[parameter.name] = list;
    }
    if (plans && chosenLayout().n_states <= MOST_STATES_FOR_EVERY_SWEEP)
      lists.snapshot_every ??= [1];
    const [asked, sweep] = [{ layout: world.value, name: name.value.trim() || undefined }, {}];
    for (const [key, list] of Object.entries(lists)) {
      if (list.length > 1 || isOfGrid(key)) sweep[key] = list;
      else asked[key] = list[0];
    }
    if (metrics.read().length) asked.metrics = metrics.read();
    if (!plans && changes.typed().length) asked.changes = changes.read();
    return { ...asked, sweep };
  }

  async function submit() {
    const job = await startJob(read());
    go(viewOf(job.spec), job.id);
  }

  const element = form(
    comparing ? "Compare" : "Train",
    submit,
    field("layout", "World", world),
    picker.element,
    comparing &&
      h("p.note", "To try several values of a parameter, press “+\u00a0value” above its box."),
    usual,
    metrics.element,
    details,
    field("name", "Name", name),
  );
  element.addEventListener("input", onInput);
  arrange();
  // No setting that changes the result may be out of sight. Every job has a seed, though.
  details.open =
    start.changes.length > 0 ||
    parameters.some(({ name: key, default_value }) => {
      const starts = fields
        .get(key)
        .typed()
        .map(({ start }) => start);
      return isRare(key) && key !== "seed" && !same(starts, [textsOf(default_value).start]);
    });
  return { element, read, layoutId: () => world.value };
}
