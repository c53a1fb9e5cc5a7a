// A control for each of an algorithm's parameters, made from its JSON schema.

import { h } from "../base/dom.js";
import { symbolOf } from "../base/words.js";
import { field, input, select, typed } from "./fields.js";

/**
 * @typedef {Object} Control
 * @property {HTMLElement} element
 * @property {() => unknown} read undefined for "not given", and an array for values to sweep
 */

/**
 * @param {{name: string, description: string, default_value: unknown, schema: Object}} parameter
 * @param {unknown} given a value to start with, or an array of them
 * @returns {Control}
 */
export function parameterControl(parameter, given) {
  const { name, description } = parameter;
  const { control, read, more } = controlFor(parameter, given ?? parameter.default_value);
  const label = symbolOf(name) === name ? name : `${name} ${symbolOf(name)}`;
  const element = field(name, label, control, description.replaceAll("`", ""));
  if (more) element.append(more);
  return { element, read };
}

function controlFor(parameter, value) {
  const { schema } = parameter;
  const sweepsOthers = Array.isArray(value) && value.some((each) => typeof each !== "number");
  if (sweepsOthers) return values(value);
  if (schema.anyOf) return rate(parameter, value);
  if (schema.enum) return choice(schema.enum, value);
  if (schema.type === "boolean") return choice([false, true], value);
  return values(value, parameter.placeholder ?? "automatic");
}

function choice(options, chosen) {
  const control = select(
    options.map((option) => [String(option), String(option)]),
    String(chosen),
  );
  return { control, read: () => options[control.selectedIndex] };
}

/** One value or, with commas between them, several. */
function values(value, placeholder) {
  const shown = [value ?? []].flat().map((each) => JSON.stringify(each));
  const control = input(shown.join(", "), { placeholder });

  function read() {
    let all;
    try {
      all = JSON.parse(`[${control.value}]`);
    } catch {
      all = control.value
        .split(",")
        .map(typed)
        .filter((each) => each !== undefined);
    }
    return all.length > 1 ? all : all[0];
  }

  return { control, read };
}

/** A constant, or a schedule from one value to another. */
function rate({ name, schema }, value) {
  const schedule = value.kind ? value : { kind: "constant", start: value, end: 0.05, fraction: 1 };
  const kinds = ["constant", ...schema.anyOf[1].properties.kind.enum];
  const start = values(schedule.start);
  const [end, fraction] = [input(schedule.end), input(schedule.fraction)];
  const kind = choice(kinds, schedule.kind);
  kind.control.ariaLabel = `How ${name} changes`;

  const later = [
    h("label", h("span", "ends at"), end),
    h("label", h("span", "after this share"), fraction),
  ];
  const showLater = () => later.forEach((label) => (label.hidden = kind.read() === "constant"));
  kind.control.addEventListener("change", showLater);
  showLater();

  function read() {
    if (kind.read() === "constant") return start.read();
    const rest = { end: typed(end.value), fraction: typed(fraction.value) };
    const from = (first) => ({ kind: kind.read(), start: first, ...rest });
    return Array.isArray(start.read()) ? start.read().map(from) : from(start.read());
  }

  return { control: start.control, read, more: h("div.schedule", kind.control, later) };
}
