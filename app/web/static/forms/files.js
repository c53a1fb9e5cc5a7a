// Fields that take a file.

import { h } from "../base/dom.js";
import { postFile } from "../base/api.js";
import { invalid } from "./errors.js";
import { field, form, select } from "./fields.js";

const FORMS = [
  ["auto", "tell from the file"],
  ["q", "a Q-table"],
  ["actions", "an action for each state"],
  ["probabilities", "probabilities of actions"],
  ["q_by_position", "a Q-table, by the position of its columns"],
  ["probabilities_by_position", "probabilities, by the position of their columns"],
];

/**
 * @param {string} label
 * @returns {import("./fields.js").Box} its `read` gives a promise of the file's name and bytes
 */
export function fileField(label) {
  // Without this, choosing the same file again after fixing it would count as no change.
  const control = h("input", { type: "file", onclick: () => (control.value = "") });

  async function read() {
    const [file] = control.files;
    if (!file) throw invalid("file", "Choose a file.");
    const body = await file.arrayBuffer().catch(() => {
      throw invalid("file", "The file has changed since you chose it. Choose it again.");
    });
    return { name: file.name, body };
  }

  return { element: field("file", label, control), control, read };
}

/**
 * A form that posts a policy or a Q-table, as the user's program saved it.
 * @param {AbortSignal} signal until it aborts, a file that gets no response is sent again
 * @param {string} action the label of its button
 * @param {string} path where to post, below /v1. It may have a query
 * @param {(response: Object, sent: {name: string, body: ArrayBuffer, as: string}) => void} onSent
 * @param {() => boolean} [confirmed] asked before the file is sent
 * @returns {HTMLFormElement}
 */
export function policyFileForm(signal, action, path, onSent, confirmed = () => true) {
  const [file, holds] = [
    fileField("A Q-table or a policy: CSV, JSON, text, .npy or .npz"),
    select(FORMS, "auto"),
  ];

  function blame(error) {
    if (error.code === "ambiguous_policy" && error.message.includes("`as"))
      throw invalid("as", error.message.replace(/; [^;]*`as.*/, ". Choose what the file holds."));
    if (error.message.includes("q_by_position")) {
      const choice = "choose here to read them by position.";
      throw invalid("as", error.message.replace(/give `as`[^;]*$/, choice));
    }
    throw error.status === 422 ? invalid("file", error.message) : error;
  }

  async function submit() {
    const sent = { ...(await file.read()), as: holds.value };
    if (!confirmed()) return;
    const address = `${path}${path.includes("?") ? "&" : "?"}as=${sent.as}`;
    onSent(await postFile(address, sent.body, signal).catch(blame), sent);
  }

  return form(action, submit, file.element, field("as", "It holds", holds));
}

/**
 * Like `policyFileForm`, for a file with a value for each state.
 * @param {AbortSignal} signal
 * @param {string} action
 * @param {string} path
 * @param {(response: Object) => void} onSent
 * @param {() => boolean} confirmed
 * @returns {HTMLFormElement}
 */
export function valuesFileForm(signal, action, path, onSent, confirmed) {
  const file = fileField("A value for each state: CSV, JSON, text or .npy");

  function blame(error) {
    throw error.status === 422 ? invalid("file", error.message) : error;
  }

  async function submit() {
    const { body } = await file.read();
    if (confirmed()) onSent(await postFile(`${path}?as=values`, body, signal).catch(blame));
  }

  return form(action, submit, file.element);
}
