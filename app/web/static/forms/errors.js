// Showing each error beside the box that caused it, in the words that the page uses.

import { Problem } from "../base/api.js";
import { h } from "../base/dom.js";
import { capitalised } from "../base/words.js";
import { withCode } from "../parts/page.js";

let messagesMade = 0;

/**
 * An error that the page found itself. It is shown like one from the server.
 * @param {string} field the name that the field was made with
 * @param {string} detail
 * @returns {Problem}
 */
export const invalid = (field, detail) =>
  new Problem({ code: "invalid_field", detail, errors: [{ field, detail }] });

/**
 * Read several boxes. If any is invalid, one error that names all the invalid ones is thrown.
 * @param {{read: () => any}[]} boxes
 * @returns {any[]} their values
 */
export function readAll(boxes) {
  const errors = [];
  const values = boxes.map((box) => {
    try {
      return box.read();
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      return errors.push(...error.errors);
    }
  });
  if (errors.length) throw new Problem({ code: "invalid_field", detail: errors[0].detail, errors });
  return values;
}

/**
 * @param {{read: () => any}} box
 * @returns {boolean} whether its text can be read
 */
export function isValid(box) {
  try {
    box.read();
    return true;
  } catch (error) {
    if (error instanceof Problem) return false;
    throw error;
  }
}

/**
 * Do some work, and show its errors in place of the earlier ones.
 * @param {HTMLElement} root holds the fields, and an `.errors` for what belongs to none of them
 * @param {() => Promise<unknown>} work
 * @param {{reveal?: boolean}} [options] `reveal` scrolls to the first error and focuses its box
 * @returns {Promise<boolean>} whether the work succeeded
 */
export async function attempt(root, work, { reveal = true } = {}) {
  let problem = null;
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    problem = error;
  }
  for (const old of root.querySelectorAll(".error")) old.remove();
  for (const control of root.querySelectorAll("[aria-invalid]")) {
    control.removeAttribute("aria-invalid");
    control.removeAttribute("aria-describedby");
  }
  if (!problem) return true;
  const errors = problem.errors.length ? problem.errors : [{ field: "", detail: problem.message }];
  const [first] = errors.map((error) => showError(root, error, problem.code));
  if (reveal) {
    first.control?.focus({ preventScroll: true });
    first.message.scrollIntoView({ block: "center" });
  }
  return false;
}

/** The innermost visible field on this path. A swept value is in the parameter's own field. */
function fieldAt(root, path) {
  const wanted = `${path.replace(/^sweep\./, "")}.`;
  return [...root.querySelectorAll("[data-field]:not([hidden])")].findLast(({ dataset }) =>
    wanted.startsWith(`${dataset.field}.`),
  );
}

function showError(root, { field: path, detail }, code) {
  // An error about several fields goes to the first one that it mentions.
  const mentioned = [...detail.matchAll(/`([^`]+)`/g)].map(([, name]) => name);
  // In a list of sweeps, an error about a value that they all share goes to the first one's box.
  const field = [path, `0.${path}`, ...mentioned].map((each) => fieldAt(root, each)).find(Boolean);
  const attributes = { role: "alert", id: `error-${messagesMade++}`, "data-code": code };
  const message = h("p.error", attributes, withCode(capitalised(inPageWords(root, detail))));
  (field ?? root.querySelector(".errors")).append(message);
  // An error about a whole list marks none of its boxes, because any of them may be the cause.
  const isList = field?.querySelector("[data-field]");
  const control = isList ? null : field?.querySelector("input:not([hidden]), select, textarea");
  control?.setAttribute("aria-invalid", "true");
  control?.setAttribute("aria-describedby", message.id);
  field?.closest("details")?.setAttribute("open", "");
  return { message, control };
}

/** The server names fields by their paths in the API. The page shows them by their labels. */
function inPageWords(root, detail) {
  const labelOf = (path) => fieldAt(root, path)?.querySelector("label > span, legend")?.textContent;
  return detail
    .replace(/^`([^`]+)`: /, (prefix, path) => (labelOf(path) ? "" : prefix))
    .replace(/^(input|string|list) should/, "this should")
    .replaceAll(/`([^`]+)`/g, (name, path) => (labelOf(path) ? `“${labelOf(path)}”` : name));
}
