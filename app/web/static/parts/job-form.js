// The form that posts a job. Its fields come from the algorithms' schemas.

import { fill, h } from "../base/dom.js";
import { GRID_NUMBERS, startJob } from "../base/jobs.js";
import { go } from "../base/router.js";
import { field, form, layoutSelect, select } from "./fields.js";
import { parameterControl } from "./parameters.js";

const own = (name, description, placeholder) => ({
  name,
  description,
  placeholder,
  default_value: null,
  schema: {},
});
const SEED = own("seed", "Run i uses seed + i.", "random");
const RUNS = own("runs", "Independent runs of each variant.", "1");
const OF_THE_GRID = GRID_NUMBERS.map((name) =>
  own(name, "Values to try in place of the world's own.", "the world's"),
);
const TUCKED_AWAY = [
  "max_steps",
  "initial_q",
  "max_iterations",
  "snapshot_every",
  "seed",
  ...GRID_NUMBERS,
];
const MOST_STATES_FOR_EVERY_SWEEP = 1024;

/**
 * @param {Object} options
 * @param {Object} options.spec what to start with
 * @param {Object} options.layout the spec's layout
 * @param {Object[]} options.layouts
 * @param {Object[]} options.algorithms
 * @param {boolean} options.comparing whether several algorithms may be chosen
 * @param {(spec: Object) => void} [options.onChange]
 * @returns {{element: HTMLElement, read: () => Object}}
 */
export function jobForm({ spec, layout, layouts, algorithms, comparing, onChange }) {
  const given = { ...spec, ...spec.sweep };
  // What the server filled in from this layout should not follow the form to another one.
  for (const name of ["gamma", "max_steps"]) if (given[name] === layout[name]) delete given[name];
  if (given.runs === 1) delete given.runs;

  const world = layoutSelect(layouts, layout.id);
  const picker = (comparing ? severalOf : oneOf)(
    algorithms,
    [given.algorithm ?? "q_learning"].flat(),
  );
  const [usual, more] = [h("div.fields"), h("div.fields")];
  const controls = new Map(); // Each is kept, so that what was typed outlasts a change of algorithm.
  let parameters = [];

  const chosenLayout = () => layouts.find(({ id }) => id === world.value);
  const onlyPlanners = () => picker.read().every(({ kind }) => kind === "planner");

  function arrange() {
    const used = picker.read().flatMap((algorithm) => algorithm.parameters);
    const extras = [
      !onlyPlanners() && [RUNS, SEED],
      comparing && chosenLayout().width && OF_THE_GRID,
    ];
    const all = [...used, ...extras.filter(Boolean).flat()];
    parameters = [...new Map(all.map((each) => [each.name, each])).values()];
    for (const parameter of parameters.filter(({ name }) => !controls.has(name))) {
      controls.set(parameter.name, parameterControl(parameter, given[parameter.name]));
    }
    const elements = (tucked) =>
      parameters
        .filter(({ name }) => TUCKED_AWAY.includes(name) === tucked)
        .map(({ name }) => controls.get(name).element);
    fill(usual, elements(false));
    fill(more, elements(true));
  }

  function read() {
    const names = picker.read().map(({ name }) => name);
    const fields = { algorithm: names.length === 1 ? names[0] : names };
    for (const { name, default_value: usually } of parameters) {
      const value = controls.get(name).read();
      if (value === undefined || JSON.stringify(value) === JSON.stringify(usually)) continue;
      fields[name] = GRID_NUMBERS.includes(name) ? [value].flat() : value;
    }
    if (onlyPlanners() && chosenLayout().n_states <= MOST_STATES_FOR_EVERY_SWEEP)
      fields.snapshot_every ??= 1;
    const part = (swept) =>
      Object.entries(fields).filter(([, value]) => Array.isArray(value) === swept);
    const sweep = part(true).length ? { sweep: Object.fromEntries(part(true)) } : {};
    return { layout: world.value, ...Object.fromEntries(part(false)), ...sweep };
  }

  async function submit() {
    const job = await startJob(read());
    go(job.variants.length > 1 ? "compare" : "train", job.id);
  }

  const element = form(
    comparing ? "Compare" : "Train",
    submit,
    field("layout", "World", world),
    picker.element,
    comparing && h("p.note", "To sweep a parameter, give several values with commas between them."),
    usual,
    h(
      "details",
      { open: GRID_NUMBERS.some((name) => name in given) },
      h("summary", "More settings"),
      more,
    ),
  );
  for (const control of [world, picker.element]) control.addEventListener("change", arrange);
  element.addEventListener("change", () => onChange?.(read()));
  arrange();
  return { element, read };
}

function oneOf(algorithms, [chosen]) {
  const control = select(
    algorithms.map(({ name, title }) => [name, title]),
    chosen,
  );
  const read = () => [algorithms[control.selectedIndex]];
  const about = h("p.note", read()[0].description);
  control.addEventListener("change", () => fill(about, read()[0].description));
  return { element: h("div", field("algorithm", "Algorithm", control), about), read };
}

function severalOf(algorithms, chosen) {
  const boxes = algorithms.map(({ name }) =>
    h("input", { type: "checkbox", checked: chosen.includes(name) }),
  );
  const chips = algorithms.map(({ title, description }, i) =>
    h("label.chip", { title: description }, boxes[i], title),
  );
  return {
    element: h(
      "fieldset.field",
      { "data-field": "algorithm" },
      h("legend", "Algorithms"),
      h("div.chips", chips),
    ),
    read: () => algorithms.filter((_, i) => boxes[i].checked),
  };
}
