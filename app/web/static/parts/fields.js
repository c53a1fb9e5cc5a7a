// Form fields, and the server's refusals shown beside the field at fault.

import { Problem } from "../base/api.js";
import { h, whileBusy } from "../base/dom.js";
import { titleOf } from "../base/words.js";
import { withCode } from "./page.js";

/**
 * @param {string} name the field's path in the API, with dots between its parts
 * @param {import("../base/dom.js").Child} label
 * @param {HTMLElement} control
 * @param {string} [hint]
 * @returns {HTMLElement}
 */
export function field(name, label, control, hint) {
  return h("div.field", { "data-field": name, title: hint }, h("label", h("span", label), control));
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
 * @param {[string | number, string][]} options each one's value and label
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
 * What was typed, as a number. Anything else goes on as text, for the server to explain.
 * @param {string} text
 * @returns {number | string | undefined} undefined if nothing was
 */
export function typed(text) {
  if (!text.trim()) return undefined;
  const value = Number(text.replace("−", "-"));
  return Number.isFinite(value) ? value : text.trim();
}

/**
 * Do some work, and show its refusal, if any, in place of the last.
 * @param {HTMLElement} root holds the fields, and a `.faults` for what belongs to none of them
 * @param {() => Promise<unknown>} work
 * @returns {Promise<boolean>} whether it was accepted
 */
export async function attempt(root, work) {
  let refusal = null;
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    refusal = error;
  }
  for (const old of root.querySelectorAll(".fault")) old.remove();
  for (const control of root.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
  if (!refusal) return true;
  const faults = refusal.errors.length ? refusal.errors : [{ field: "", detail: refusal.message }];
  for (const fault of faults) blame(root, fault);
  return false;
}

function blame(root, { field: path, detail }) {
  const own = `${path.replace(/^sweep\./, "")}.`;
  const fields = [...root.querySelectorAll("[data-field]")];
  const culprit = fields.find(({ dataset }) => own.startsWith(`${dataset.field}.`));
  const message = h("p.fault", { role: "alert" }, withCode(detail));
  (culprit ?? root.querySelector(".faults")).append(message);
  culprit?.querySelector("input, select")?.setAttribute("aria-invalid", "true");
  culprit?.closest("details")?.setAttribute("open", "");
}

/**
 * @param {string} action the label of its button
 * @param {() => Promise<unknown>} submit
 * @param {...import("../base/dom.js").Child} content
 * @returns {HTMLFormElement}
 */
export function form(action, submit, ...content) {
  const send = h("button.primary", action);
  const element = h("form", content, h("div.faults"), send);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    whileBusy(send, () => attempt(element, submit));
  });
  return element;
}
