// The boxes for one value of a parameter, made from its JSON schema.

import { h } from "../base/dom.js";
import { exactly, symbolOf } from "../base/words.js";
import { withCode } from "../parts/page.js";
import { invalid, readAll } from "./errors.js";
import { field, numberField, parsedField, select } from "./fields.js";
import { Unreadable } from "./numbers.js";

const [CONSTANT, AUTOMATIC] = ["constant", "automatic"];
const PART_LABELS = { end: "ends at", fraction: "after this share", of: "of the coordinates" };
const JSON_START = /^\s*([[{"\d-]|(true|false|null)\s*$)/;

/**
 * @typedef {Object<string, string>} Texts what the boxes of one value hold. `start` is the main
 *   box. A schedule or features also have their `kind`, their other parts, and the `whole` as JSON
 */

/**
 * @typedef {Object} Parameter
 * @property {string} name
 * @property {Object} schema
 * @property {string} [description]
 * @property {unknown} [usual] what its box holds at first
 * @property {unknown} [automatic] what the server takes if the box is empty, if that is known
 * @property {string} [placeholder]
 * @property {boolean} [required]
 * @property {boolean} [maySchedule] whether an empty box may stand for a schedule
 */

/**
 * @typedef {Object} ValueBoxes
 * @property {import("../base/dom.js").Child} elements
 * @property {HTMLElement} control the first
 * @property {(isRequired: boolean) => unknown} read undefined leaves the value to the server
 * @property {(path: string) => void} rename
 * @property {() => Texts} typed
 */

/**
 * @param {unknown} value as the API gives it
 * @returns {Texts}
 */
export function textsOf(value) {
  const isWord = (part) => typeof part === "string" && part === part.trim() && part !== "";
  const text = (part) => (isWord(part) && !JSON_START.test(part) ? part : JSON.stringify(part));
  if (value === null || value === undefined) return { start: "" };
  if (!value.kind) return { start: text(value) };
  const parts = Object.entries(value).filter(([, part]) => part !== null);
  return {
    ...Object.fromEntries(parts.map(([name, part]) => [name, text(part)])),
    whole: text(value),
  };
}

/**
 * A main box and, if the value can be an object with a `kind`, the boxes of each kind.
 * @param {Parameter} parameter
 * @param {Texts} texts
 * @returns {ValueBoxes}
 */
export function valueBoxes(parameter, texts) {
  const { name, description: hint, schema, automatic, required, maySchedule } = parameter;
  const label = symbolOf(name) === name ? name : `${name} ${symbolOf(name)}`;
  const forms = (schema.anyOf ?? []).filter(({ properties }) => properties?.kind);
  const plain = forms.length
    ? schema.anyOf.find((each) => !forms.includes(each) && each.type !== "null")
    : schema;
  const number = Number.isFinite(automatic) ? exactly(automatic) : undefined;
  const placeholder = parameter.placeholder ?? number ?? (required || maySchedule ? "" : AUTOMATIC);
  const text = forms.length ? texts.start : (texts.whole ?? texts.start);
  const options = { text, hint, placeholder, mayBeEmpty: parameter.usual === undefined };
  const main = plain && boxFor(name, label, plain, options);

  const kindsOf = ({ properties: { kind } }) => kind.enum ?? [kind.const];
  const offersAutomatic = !plain || (maySchedule && parameter.usual === undefined);
  const kinds = [offersAutomatic && AUTOMATIC, plain && CONSTANT, ...forms.flatMap(kindsOf)];
  const entries = kinds.filter(Boolean).map((each) => [each, each]);
  const kind = select(
    entries,
    texts.kind ?? (texts.start || !offersAutomatic ? CONSTANT : AUTOMATIC),
  );
  if (plain) kind.ariaLabel = `How ${name} changes`;
  else kind.options[0].textContent = placeholder;
  const first = main?.element ?? field(name, label, kind, hint);
  const chosen = () => forms.find((each) => kindsOf(each).includes(kind.value));
  const usesMain = () => kind.value === CONSTANT || Boolean(chosen()?.properties.start);

  const parts = new Map();
  const listed = forms.flatMap(({ properties }) => Object.entries(properties));
  const rank = ([part]) => ({ tilings: -1, of: 1 })[part] ?? 0;
  for (const [part, own] of listed.toSorted((one, other) => rank(one) - rank(other))) {
    if (part !== "kind" && part !== "start") parts.set(part, partBox(part, own, texts[part]));
  }
  const inUse = () => [...parts].filter(([part]) => chosen()?.properties[part]);

  function showParts() {
    if (main) main.control.disabled = !usesMain();
    for (const [part, box] of parts) box.element.hidden = !chosen()?.properties[part];
  }

  function read(isRequired) {
    const needed = isRequired || required || (maySchedule && kind.value === CONSTANT);
    if (kind.value === AUTOMATIC) return present({ element: first, read() {} }, needed).read();
    if (!chosen()) return present(main, needed).read();
    const boxes = [...(usesMain() ? [["start", main]] : []), ...inUse()];
    const values = readAll(boxes.map(([part, box]) => present(box, part !== "of")));
    const given = boxes.map(([part], index) => [part, values[index]]);
    return { kind: kind.value, ...Object.fromEntries(given) };
  }

  function rename(path) {
    first.dataset.field = path;
    for (const [part, box] of parts) box.element.dataset.field = `${path}.${part}`;
  }

  function typed() {
    const others = [...parts].map(([part, { control }]) => [part, control.value]);
    const start = main?.control.value ?? "";
    return forms.length ? { start, kind: kind.value, ...Object.fromEntries(others) } : { start };
  }

  kind.addEventListener("input", showParts);
  showParts();
  const more = [plain && h("div.kind", kind), [...parts.values()].map((box) => box.element)];
  const elements = [first, forms.length > 0 && more];
  return { elements, control: main?.control ?? kind, read, rename, typed };
}

/** The same box, which refuses to be empty if a value is needed. */
function present(box, isNeeded) {
  function read() {
    const value = box.read();
    if (value === undefined && isNeeded)
      throw invalid(box.element.dataset.field, "This needs a value.");
    return value;
  }
  return { read };
}

function partBox(part, schema, text = schema.default ?? undefined) {
  const options = { text, hint: schema.description, placeholder: part === "of" ? "all" : "" };
  const label = PART_LABELS[part] ?? part;
  if (!schema.anyOf) return boxFor(part, label, schema, options);
  return parsedField(part, label, part === "of" ? readNames : readCounts, options);
}

/** @returns {import("./fields.js").Box} */
function boxFor(name, label, schema, options) {
  if (["number", "integer"].includes(schema.type)) return numberField(name, label, schema, options);
  if (schema.type === "digits")
    return parsedField(name, label, readDigits, {
      ...options,
      text: options.text.replaceAll('"', ""),
    });
  const words = schema.anyOf?.find((each) => each.enum)?.enum;
  if (words) return wordOrJson(name, label, words, options);
  const choices = schema.type === "boolean" ? [false, true] : schema.enum;
  if (!choices) return parsedField(name, label, readJson, options);
  const entries = choices.map((choice) => [textsOf(choice).start, String(choice)]);
  if (options.mayBeEmpty) entries.unshift(["", options.placeholder]);
  const control = select(entries, options.text);
  const element = field(name, label, control, options.hint);
  return { element, control, read: () => readJson(control.value) };
}

/** A list of the usual words. Its last entry shows a box for any other value, as JSON. */
function wordOrJson(name, label, words, options) {
  const box = parsedField(name, label, readJson, { ...options, placeholder: "JSON" });
  const unset = options.mayBeEmpty ? [""] : [];
  const entries = [...unset, ...words].map((word) => [word, word || options.placeholder]);
  const isListed = entries.some(([word]) => word === options.text);
  const list = select([...entries, ["own", "your own…"]], isListed ? options.text : "own");
  const help = h("small.note", withCode(options.hint ?? ""));
  const showBox = () => (help.hidden = box.control.hidden = list.value !== "own");
  list.addEventListener("input", () => {
    box.control.value = list.value === "own" ? "" : list.value;
    showBox();
  });
  box.control.replaceWith(list);
  box.control.ariaLabel = `${name} as JSON`;
  box.element.append(box.control, help);
  showBox();
  return { ...box, read: () => present(box, list.value === "own").read() };
}

/** A value that has no box of its own kind is typed as a word or as JSON. */
function readJson(text) {
  if (!JSON_START.test(text)) return text.trim() || undefined;
  try {
    return JSON.parse(text);
  } catch {
    throw new Unreadable("This is not valid JSON.");
  }
}

function readDigits(text) {
  if (!/^\s*\d*\s*$/.test(text)) throw new Unreadable("Give a whole number that is at least 0.");
  if (!text.trim()) return undefined;
  return Number.isSafeInteger(Number(text)) ? Number(text) : text.trim();
}

/** Such as `row, column`. */
const readNames = (text) =>
  text.includes("[") ? readJson(text) : text.match(/[^,\s]([^,]*[^,\s])?/g)?.slice();

/** Such as `8`, or `8 × 4` with a count for each coordinate. */
function readCounts(text) {
  if (text.includes("[") || !text.trim()) return readJson(text);
  const counts = text.trim().split(/\s*[×x,\s]\s*/);
  if (!counts.every((count) => /^[1-9]\d*$/.test(count)))
    throw new Unreadable("Give a whole number such as 8, or one for each coordinate, as in 8 × 4.");
  return counts.length > 1 ? counts.map(Number) : Number(counts[0]);
}
