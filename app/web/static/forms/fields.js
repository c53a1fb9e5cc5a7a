// The fields of forms, and forms that show their errors and keep what was typed.

import { button, fill, h, whileBusy } from "../base/dom.js";
import { exactly, titleOf } from "../base/words.js";
import { attempt, invalid } from "./errors.js";
import { Unreadable, readNumber } from "./numbers.js";

/** @typedef {import("../base/dom.js").Child} Child */

/**
 * @param {string} name the field's path in the API, with dots between its parts
 * @param {Child} label
 * @param {HTMLElement} control
 * @param {string} [hint]
 * @returns {HTMLElement}
 */
export function field(name, label, control, hint) {
  const attributes = { "data-field": name, title: hint?.replaceAll("`", "") };
  return h("div.field", attributes, h("label", h("span", label), control));
}

/**
 * @param {unknown} value
 * @param {Object} [attributes]
 * @returns {HTMLInputElement}
 */
export function input(value, attributes = {}) {
  const plain = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
  return h("input", { value, ...plain, ...attributes });
}

/**
 * @param {[string | number, string][]} options the value and the label of each
 * @param {string | number} chosen
 * @param {Object} [attributes]
 * @returns {HTMLSelectElement}
 */
export function select(options, chosen, attributes = {}) {
  const option = ([value, label]) => h("option", { value, selected: value === chosen }, label);
  return h("select", attributes, options.map(option));
}

/**
 * @param {Object[]} layouts
 * @param {string} chosen
 * @param {Object} [attributes]
 * @returns {HTMLSelectElement}
 */
export function layoutSelect(layouts, chosen, attributes) {
  return select(
    layouts.map((layout) => [layout.id, titleOf(layout)]),
    chosen,
    attributes,
  );
}

/**
 * A field in which any number of choices can be ticked.
 * @param {string | null} name
 * @param {string} legend
 * @param {[string, Child, string?][]} choices the value, the label and the hint of each
 * @param {string[]} ticked
 * @returns {{element: HTMLElement, read: () => string[]}}
 */
export function checkboxes(name, legend, choices, ticked) {
  const chips = choices.map(([value, label, title]) =>
    h(
      "label.chip",
      { title },
      h("input", { type: "checkbox", value, checked: ticked.includes(value) }),
      label,
    ),
  );
  const element = h(
    "fieldset.field",
    { "data-field": name },
    h("legend", legend),
    h("div.chips", chips),
  );
  const read = () =>
    [...element.querySelectorAll(":not([hidden]) > :checked")].map(({ value }) => value);
  return { element, read };
}

/**
 * @param {string[]} ticked
 * @param {string[]} earlier
 * @returns {string[]} those that were ticked earlier, as they were listed then, and then the others
 */
export const inOrder = (ticked, earlier) => [
  ...earlier.filter((each) => ticked.includes(each)),
  ...ticked.filter((each) => !earlier.includes(each)),
];

/**
 * @typedef {Object} Box a field that reads its own text
 * @property {HTMLElement} element
 * @property {HTMLInputElement | HTMLSelectElement} control
 * @property {() => any} read throws an error that `attempt` shows beside the box
 */

/**
 * @param {string} name
 * @param {Child} label
 * @param {(text: string) => any} parse throws `Unreadable`
 * @param {{text?: unknown, placeholder?: string, hint?: string}} options
 * @returns {Box}
 */
export function parsedField(name, label, parse, { text, placeholder, hint }) {
  const control = input(text, { placeholder });
  const element = field(name, label, control, hint);

  function read() {
    try {
      return parse(control.value);
    } catch (error) {
      throw error instanceof Unreadable ? invalid(element.dataset.field, error.message) : error;
    }
  }

  return { element, control, read };
}

/**
 * A box for one number. If the text has a comma or the like, the box shows how it was read.
 * @param {string} name
 * @param {Child} label
 * @param {Object} schema the JSON schema of the number. Its default is the placeholder
 * @param {{text?: unknown, placeholder?: string, hint?: string, required?: boolean}} [options]
 * @returns {Box} its `read` returns undefined if it is empty
 */
export function numberField(name, label, schema, { required, ...options } = {}) {
  function parse(text) {
    if (required && !text.trim()) throw new Unreadable("This needs a number.");
    return readNumber(text, schema);
  }

  const placeholder = Number.isFinite(schema.default) ? exactly(schema.default) : "automatic";
  const usual = { placeholder: required ? undefined : placeholder, hint: schema.description };
  const box = parsedField(name, label, parse, { ...usual, ...options });
  const reading = h("small.note");

  function showReading() {
    fill(reading);
    try {
      const [value, text] = [parse(box.control.value), box.control.value.replace("−", "-")];
      if (value !== undefined && value !== Number(text)) fill(reading, `Read as ${exactly(value)}`);
    } catch {
      // The error is shown when the form is used.
    }
  }

  box.control.addEventListener("input", showReading);
  box.element.append(reading);
  showReading();
  return box;
}

/**
 * A form whose errors appear beside its fields.
 * @param {string} action the label of its button
 * @param {() => Promise<unknown>} submit
 * @param {...Child} content
 * @returns {HTMLFormElement}
 */
export function form(action, submit, ...content) {
  const send = h("button.primary", action);
  const element = h("form", content, h("div.errors"), send);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    whileBusy(send, () => attempt(element, submit));
  });
  return element;
}

/**
 * Make the text in a form's fields outlast a reload and Back. The fields must not come and go.
 * @param {import("../base/router.js").Visit} visit
 * @param {string} key
 * @param {HTMLFormElement} element
 * @returns {HTMLFormElement}
 */
export function keepTyped(visit, key, element) {
  const controls = [...element.querySelectorAll("input, select, textarea")];
  const property = ({ type }) => (type === "checkbox" ? "checked" : "value");
  visit.kept[key]?.forEach((typed, index) => (controls[index][property(controls[index])] = typed));
  element.addEventListener("input", () =>
    visit.keep({ [key]: controls.map((control) => control[property(control)]) }),
  );
  element.addEventListener("reset", () => visit.keep({ [key]: undefined }));
  return element;
}

/**
 * Show a dialog until it is closed or its view is left.
 * @param {AbortSignal} signal
 * @param {string} title
 * @param {...Child} content
 * @returns {HTMLDialogElement}
 */
export function openDialog(signal, title, ...content) {
  const close = button("Close", () => dialog.close(), ".quiet");
  const attributes = { "aria-label": title, onclose: () => dialog.remove() };
  const dialog = h("dialog.card", attributes, h("div.spread", h("h2", title), close), content);
  signal.addEventListener("abort", () => dialog.close());
  document.querySelector("main").append(dialog);
  dialog.showModal();
  dialog.querySelector("input, select")?.focus();
  return dialog;
}
