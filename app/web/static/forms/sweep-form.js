// One sweep of a job's form: its algorithms, their parameters, and the numbers of the world.

import { fill, h } from "../base/dom.js";
import { exactly } from "../base/words.js";
import { oneOf, severalOf } from "./algorithms.js";
import { invalid, isValid, readAll } from "./errors.js";
import { RUN_LENGTH, same } from "./job-texts.js";
import { merged, parameterSet } from "./parameters.js";

const RARELY_USED = [
  "max_steps",
  "initial_q",
  "initial_weights",
  "max_iterations",
  "snapshot_every",
];
const MOST_STATES_FOR_EVERY_SWEEP = 1024;
const USUAL_STEPS = 10_000;

// The API takes either `episodes` or `total_steps`. This choice shows one of the two boxes.
const LENGTH = {
  name: RUN_LENGTH,
  description: "Whether a run ends after a number of episodes, or after a number of steps.",
  schema: { enum: ["episodes", "total_steps"] },
  usual: "episodes",
  single: true,
};

const shownAs = (value) => (typeof value === "number" ? exactly(value) : "the world's");

/**
 * @param {import("./job-texts.js").TypedSweep} start
 * @param {Object} options
 * @param {Object[]} options.algorithms
 * @param {string[]} options.unlisted fields of the old job that the page does not know
 * @param {boolean} options.comparing whether several algorithms and values may be given
 * @param {string} options.prefix begins the paths of its fields
 */
export function sweepForm(start, { algorithms, unlisted, comparing, prefix }) {
  const picker = (comparing ? severalOf : oneOf)(
    algorithms,
    start.algorithms,
    `${prefix}algorithm`,
    !prefix,
  );
  const { pinned } = start;
  const set = parameterSet(start.values, { sweepable: comparing, prefix });
  const [usual, more] = [h("div.fields"), h("div.fields")];
  const plans = () => picker.read().every(({ kind }) => kind === "planner");
  let [shown, numbers] = [[], []];

  /** Some parameters apply only with one value of another, such as a temperature with softmax. */
  function applies({ only_with: condition, default_value }, declared) {
    if (!condition) return true;
    const other = set.fieldOf(merged(declared.get(condition.parameter)));
    const values = isValid(other) ? other.read() : [condition.value];
    return values.length ? values.includes(condition.value) : default_value !== null;
  }

  function ofAlgorithms(world) {
    const all = picker.read().flatMap(({ parameters }) => parameters);
    const declared = Map.groupBy(all, ({ name }) => name);
    const bySteps = set.fieldOf(LENGTH).holds(["total_steps"]);
    const replays = plans() && world.n_states <= MOST_STATES_FOR_EVERY_SWEEP;

    function adapted(parameter) {
      const { name } = parameter;
      if (name === "episodes") return bySteps ? LENGTH : [LENGTH, parameter];
      if (name === "total_steps")
        return bySteps ? { ...parameter, usual: USUAL_STEPS, required: true } : [];
      if (name === "snapshot_every" && replays) return { ...parameter, usual: 1 };
      const automatic = parameter.usual === undefined && world.automatic[name];
      if (automatic === false || automatic === undefined) return parameter;
      return { ...parameter, automatic, ...(automatic.kind && { placeholder: "the world's" }) };
    }

    return [...declared.values()]
      .filter((own) => own.some((each) => applies(each, declared)))
      .map(merged)
      .flatMap(adapted);
  }

  /** @param {Object} world what `/layouts/{id}/settings` says of the chosen world */
  function arrange(world) {
    const own = ofAlgorithms(world);
    // A user's learner keeps a name that is also one of the world's numbers.
    numbers = world.numbers
      .filter(({ name }) => !own.some((each) => each.name === name))
      .map(({ value, ...number }) => ({
        ...number,
        automatic: value,
        placeholder: shownAs(value),
      }));
    const unknown = unlisted.map((name) => ({ name, schema: {}, placeholder: "none" }));
    shown = [...own, ...numbers, ...unknown].map(set.fieldOf);
    const elements = (rare) =>
      shown.filter((each) => isRare(each) === rare).map(({ element }) => element);
    fill(usual, elements(false));
    fill(more, elements(true));
  }

  const isRare = ({ parameter: { name } }) =>
    RARELY_USED.includes(name) || numbers.some((each) => each.name === name && !each.of_family);

  function readAlgorithms() {
    if (picker.names().length) return picker.names();
    throw invalid(`${prefix}algorithm`, "Choose at least one algorithm.");
  }

  function read() {
    const fields = shown.filter(({ parameter }) => parameter.name !== RUN_LENGTH);
    const [algorithm, ...values] = readAll([{ read: readAlgorithms }, ...fields]);
    const swept = [...start.swept, ...numbers.map(({ name }) => name)];
    const lists = { algorithm, ...(!plans() && { total_steps: [] }) };
    fields.forEach(({ parameter: { name, usual, automatic } }, index) => {
      const isDefault = usual !== undefined && same(values[index], [automatic]);
      lists[name] = isDefault && ![...swept, ...pinned].includes(name) ? [] : values[index];
    });
    return { lists, swept, pinned };
  }

  return {
    usual: [picker.element, usual],
    more,
    arrange,
    read,
    plans,
    forget: set.forget,
    algorithms: picker.read,
    hasRareValues: () => shown.some((each) => isRare(each) && !each.isUsual()),
    typed: () => ({ algorithms: picker.names(), values: set.typed(), swept: start.swept, pinned }),
  };
}
