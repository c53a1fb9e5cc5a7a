// The boxes for an algorithm's parameter, made from its JSON schema.

import { button, fill, h } from "../base/dom.js";
import { symbolOf } from "../base/words.js";
import { withCode } from "../parts/page.js";
import { field, numberField, parsedField, select } from "./fields.js";
import { Unreadable } from "./numbers.js";

const CONSTANT = "constant";
const PART_LABELS = { end: "ends at", fraction: "after this share" };

/**
 * @typedef {Object<string, string>} Texts what the boxes of one value hold. `start` is the main
 *   box. A schedule also has its `kind` and its other parts.
 */

/**
 * @param {unknown} value as the API gives it
 * @returns {Texts}
 */
export function textsOf(value) {
  const text = (part) => (typeof part === "object" ? JSON.stringify(part) : String(part));
  if (value === null || value === undefined) return { start: "" };
  if (!value.kind) return { start: text(value) };
  return Object.fromEntries(Object.entries(value).map(([name, part]) => [name, text(part)]));
}

/**
 * @param {{name: string, description: string, schema: Object, placeholder?: string}} parameter
 * @param {Texts[]} typed one entry for each value
 * @param {boolean} sweepable whether more values can be added
 * @returns {{element: HTMLElement, read: () => unknown[], typed: () => Texts[]}}
 */
export function parameterField(parameter, typed, sweepable) {
  const { name } = parameter;
  const element = h("div.parameter");
  let values = typed.map((texts) => valueBoxes(parameter, texts));

  function change(changed, focused) {
    values = changed;
    arrange();
    values[focused].control.focus();
    element.dispatchEvent(new Event("input", { bubbles: true }));
  }

  function add() {
    const last = values.at(-1).typed();
    change([...values, valueBoxes(parameter, { ...last, start: "" })], values.length);
  }

  function row(value, index) {
    // The names follow the paths in the server's errors, such as `sweep.epsilon.1.end`.
    value.rename(values.length > 1 ? `${name}.${index}` : name);
    const drop = () => change(values.toSpliced(index, 1), index - 1);
    const action = index ? button("×", drop, ".quiet.more") : button("+ value", add, ".quiet.more");
    action.ariaLabel = index ? `Remove this value of ${name}` : `Add a value of ${name}`;
    return h("div.value", value.elements, sweepable && action);
  }

  function arrange() {
    if (values.length > 1) element.dataset.field = name;
    else delete element.dataset.field;
    fill(element, values.map(row));
  }

  arrange();
  return {
    element,
    read: () => values.map((value) => value.read()).filter((value) => value !== undefined),
    typed: () => values.map((value) => value.typed()),
  };
}

/** The boxes for one value: a main box and, if the value can be a schedule, the boxes of that. */
function valueBoxes(
  { name, description: hint, schema, placeholder, required, default_value, only_with },
  texts,
) {
  const label = symbolOf(name) === name ? name : `${name} ${symbolOf(name)}`;
  const schedules = (schema.anyOf ?? []).filter(({ properties }) => properties?.kind);
  const plain = schedules.length ? schema.anyOf[0] : schema;
  const main = boxFor(
    name,
    label,
    { ...plain, default: default_value ?? only_with?.default_value },
    texts.start,
    {
      hint,
      required,
      ...(placeholder && { placeholder }),
    },
  );
  const kindsOf = ({ properties: { kind } }) => kind.enum ?? [kind.const];
  const kinds = [CONSTANT, ...schedules.flatMap(kindsOf)].map((each) => [each, each]);
  const kind = select(kinds, texts.kind ?? CONSTANT, { "aria-label": `How ${name} changes` });
  const chosen = () => schedules.find((each) => kindsOf(each).includes(kind.value))?.properties;

  const parts = {};
  for (const [part, own] of schedules.flatMap(({ properties }) => Object.entries(properties))) {
    if (part === "kind" || part === "start") continue;
    const text = texts[part] ?? own.default;
    parts[part] = numberField(part, PART_LABELS[part] ?? part, own, { text, required: true });
  }
  const inUse = () => Object.entries(parts).filter(([part]) => chosen()?.[part]);

  function showParts() {
    main.control.disabled = Boolean(chosen() && !chosen().start);
    for (const [part, box] of Object.entries(parts)) box.element.hidden = !chosen()?.[part];
  }

  function read() {
    if (!chosen()) return main.read();
    const rest = Object.fromEntries(inUse().map(([part, box]) => [part, box.read()]));
    return { kind: kind.value, ...(chosen().start && { start: main.read() }), ...rest };
  }

  function rename(path) {
    main.element.dataset.field = path;
    for (const [part, box] of Object.entries(parts)) box.element.dataset.field = `${path}.${part}`;
  }

  function typed() {
    const others = Object.entries(parts).map(([part, { control }]) => [part, control.value]);
    return { start: main.control.value, kind: kind.value, ...Object.fromEntries(others) };
  }

  kind.addEventListener("change", showParts);
  showParts();
  const more = Object.values(parts).map((box) => box.element);
  const elements = [main.element, schedules.length > 0 && [h("div.kind", kind), more]];
  return { elements, control: main.control, read, rename, typed };
}

/** @returns {import("./fields.js").Box} */
function boxFor(name, label, schema, text, options) {
  if (["number", "integer"].includes(schema.type))
    return numberField(name, label, schema, { text, ...options });
  const choices = schema.type === "boolean" ? [false, true] : schema.enum;
  if (schema.anyOf?.[0].enum)
    return wordOrJson(name, label, schema.anyOf[0].enum, { text, ...options });
  if (!choices) return parsedField(name, label, readJson, { text, ...options });
  const control = select(
    choices.map((choice) => [String(choice), String(choice)]),
    text,
  );
  const element = field(name, label, control, options.hint);
  return { element, control, read: () => choices[control.selectedIndex] };
}

/** A list of the usual words. Its last entry shows a box for any other value, as JSON. */
function wordOrJson(name, label, words, options) {
  const box = parsedField(name, label, readJson, { ...options, placeholder: "JSON" });
  const entries = [...words.map((word) => [word, word]), ["", "your own…"]];
  const list = select(entries, words.includes(options.text) ? options.text : "");
  list.addEventListener("input", () => {
    box.control.value = list.value;
    box.control.hidden = Boolean(list.value);
    help.hidden = box.control.hidden;
  });
  const help = h("small.note", withCode(options.hint));
  box.control.replaceWith(list);
  box.control.ariaLabel = `${name} as JSON`;
  help.hidden = box.control.hidden = Boolean(list.value);
  box.element.append(box.control, help);
  return box;
}

/** A value that has no box of its own kind is typed as a word or as JSON. */
function readJson(text) {
  if (!/^\s*([[{\d-]|true$|false$)/.test(text)) return text.trim() || undefined;
  try {
    return JSON.parse(text);
  } catch {
    throw new Unreadable("This is not valid JSON.");
  }
}
