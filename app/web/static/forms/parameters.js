// The fields of a job's parameters. They come and go as other choices change, and keep their text.

import { button, fill, h } from "../base/dom.js";
import { isValid, readAll } from "./errors.js";
import { same } from "./job-texts.js";
import { textsOf, valueBoxes } from "./value-boxes.js";

/** @typedef {import("./value-boxes.js").Parameter} Parameter */

/**
 * @param {import("./job-texts.js").Values} typed what to start with
 * @param {{sweepable?: boolean, prefix?: string}} [options] `prefix` begins the fields' paths
 */
export function parameterSet(typed, { sweepable = false, prefix = "" } = {}) {
  const fields = new Map();
  const waiting = new Map(Object.entries(typed)); // The texts of those that have no field yet.

  /**
   * A field is made again if its parameter has other bounds or another default. A value that
   * was only the old default then gives way to the new one.
   * @param {Parameter & {single?: boolean}} parameter
   */
  function fieldOf(parameter) {
    const { name, usual, single } = parameter;
    const old = fields.get(name);
    if (old && same(old.parameter, parameter)) return old;
    const texts = (old && !old.isUsual() ? old.typed() : waiting.get(name)) ?? [textsOf(usual)];
    waiting.delete(name);
    fields.set(name, parameterField(parameter, texts, sweepable && !single, prefix + name));
    return fields.get(name);
  }

  function forget(name) {
    fields.delete(name);
    waiting.delete(name);
  }

  function all() {
    const changed = [...fields].filter(([, each]) => !each.isUsual());
    return Object.fromEntries([...waiting, ...changed.map(([name, each]) => [name, each.typed()])]);
  }

  return { fieldOf, forget, typed: all };
}

/** A row of boxes for each of the parameter's values. */
function parameterField(parameter, typed, sweepable, path) {
  const { name, usual, automatic } = parameter;
  const element = h("div.parameter");
  let values = typed.map((texts) => valueBoxes(parameter, texts));

  /** Beside other values, an empty box is refused: it would be dropped, and the errors misplaced. */
  function read() {
    const boxes = values.map((value) => ({ read: () => value.read(values.length > 1) }));
    return readAll(boxes).filter((value) => value !== undefined);
  }

  const holds = (list) => isValid({ read }) && same(read(), list);

  function change(changed, focused) {
    values = changed;
    arrange();
    values[focused].control.focus();
    element.dispatchEvent(new Event("input", { bubbles: true }));
  }

  function add() {
    const kept = holds([]) ? [valueBoxes(parameter, textsOf(automatic))] : values;
    const last = kept.at(-1).typed();
    const kind = last.kind === "automatic" ? "constant" : last.kind;
    change([...kept, valueBoxes(parameter, { ...last, kind, start: "" })], kept.length);
  }

  function row(value, index) {
    // The names follow the paths in the server's errors, such as `sweep.epsilon.1.end`.
    value.rename(values.length > 1 ? `${path}.${index}` : path);
    const drop = () => change(values.toSpliced(index, 1), index - 1);
    const action = index ? button("×", drop, ".quiet.more") : button("+ value", add, ".quiet.more");
    action.ariaLabel = index ? `Remove this value of ${name}` : `Add a value of ${name}`;
    return h("div.value", value.elements, sweepable && action);
  }

  function arrange() {
    if (values.length > 1) element.dataset.field = path;
    else delete element.dataset.field;
    fill(element, values.map(row));
  }

  arrange();
  return {
    element,
    parameter,
    read,
    holds,
    isUsual: () => holds(usual === undefined ? [] : [usual]),
    typed: () => values.map((value) => value.typed()),
  };
}

/**
 * One parameter for the algorithms that share its name. A value must suit them all.
 * @param {Object[]} declared as `/algorithms` gives it for each of them
 * @returns {Parameter}
 */
export function merged(declared) {
  const { name, description } = declared[0];
  const defaults = declared.map((each) => each.default_value ?? each.only_with?.default_value);
  const usual = defaults.every((each) => same(each, defaults[0])) ? defaults[0] : null;
  const schema = declared.map((each) => each.schema).reduce(narrowed);
  const maySchedule = defaults.some((each) => each?.kind);
  return {
    name,
    description,
    schema,
    maySchedule,
    ...(usual !== null && { usual, automatic: usual }),
  };
}

function narrowed(one, other) {
  const schema = { ...one };
  for (const [bound, tighter] of Object.entries(BOUNDS))
    if (bound in other) schema[bound] = tighter(one[bound] ?? other[bound], other[bound]);
  return schema;
}

const BOUNDS = {
  minimum: Math.max,
  exclusiveMinimum: Math.max,
  maximum: Math.min,
  exclusiveMaximum: Math.min,
};
