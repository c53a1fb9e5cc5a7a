// What can be taken from a view: its files, and the calls that do the same from a program.

import { getFile, query } from "../base/api.js";
import { button, fill, h, whileBusy } from "../base/dom.js";
import { attempt } from "../forms/errors.js";
import { switcher } from "./page.js";

const LANGUAGES = { curl: "curl", python: "Python" };
const SAVING_MS = 60_000; // How long the browser may take to read a finished download.

/**
 * @param {() => string} text
 * @param {string} [label]
 * @returns {HTMLButtonElement} a button that copies the text
 */
export function copyButton(text, label = "Copy") {
  function write(event) {
    event.clipboardData.setData("text/plain", text());
    event.preventDefault();
  }

  // `navigator.clipboard` is missing on a plain http:// address, which is how most labs are served.
  const element = button(label, () => {
    addEventListener("copy", write);
    getSelection().selectAllChildren(element); // Safari copies only if something is selected.
    element.textContent = document.execCommand("copy") ? "Copied" : "Not copied";
    removeEventListener("copy", write);
    setTimeout(() => (element.textContent = label), 1500);
  });
  return element;
}

/**
 * @typedef {Object} Download
 * @property {string} title
 * @property {Object<string, string | Blob | (() => Promise<Blob>)>} files by format: a path below
 *   /v1, the content, or a function that gets the content
 */

/**
 * @param {string} title
 * @param {string} path a result's, below /v1
 * @param {string[]} formats the suffixes that it takes
 * @param {Object} [fields] its query. Only the pictures are given its `panel`
 * @returns {Download}
 */
export function download(title, path, formats, { panel, ...fields } = {}) {
  const queryFor = (format) => query({ ...fields, panel: /png|svg/.test(format) ? panel : null });
  const entries = formats.map((format) => [format, `${path}.${format}${queryFor(format)}`]);
  return { title, files: Object.fromEntries(entries) };
}

/**
 * A plain link would fail without a word, so the page fetches the file and then saves it.
 * @param {Download["files"][string]} file
 * @param {string} name
 */
export async function save(file, name) {
  const content = typeof file === "string" ? getFile(file) : file instanceof Blob ? file : file();
  const href = URL.createObjectURL(await content);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVING_MS);
}

/** @param {() => Download} current the files change while the row stays, as during a replay */
function downloadRow(current) {
  const { title, files } = current();
  const name = title.toLowerCase().replaceAll(/\W+/g, "-");

  function link(format) {
    const work = () => attempt(row, () => save(current().files[format], `${name}.${format}`));
    const onclick = () => whileBusy(element, work);
    const element = h("button", { "aria-label": `${title} as ${format}`, onclick }, format);
    return element;
  }

  const row = h("li", h("span", title), Object.keys(files).map(link), h("div.errors"));
  return row;
}

/**
 * @typedef {Object} Offer
 * @property {(Download | false)[]} [downloads]
 * @property {Object<string, import("../data/calls.js").Calls>} [calls] by what each does
 */

/**
 * The card "Take it with you". It refreshes itself when a choice in the address changes.
 * @param {import("../base/router.js").Visit} visit
 * @param {() => Offer} offer describes what is on screen now
 * @returns {{element: HTMLElement, refresh: () => void}}
 */
export function takeaway(visit, offer) {
  const [files, purposes, code] = [h("ul.downloads"), h("div"), h("pre", { tabindex: 0 })];
  let [downloads, calls, outline] = [[], {}, null];
  let [language, purpose] = ["curl", null];
  let wanted = null; // The user's choice of call stays when more results arrive.

  function showCall() {
    const text = calls[purpose]?.[language] ?? "";
    if (code.textContent !== text) fill(code, text);
    call.hidden = !text;
  }

  function refresh() {
    const latest = offer();
    [downloads, calls] = [(latest.downloads ?? []).filter(Boolean), latest.calls ?? {}];
    const names = Object.keys(calls);
    const before = outline;
    outline = JSON.stringify([
      downloads.map(({ title, files }) => [title, Object.keys(files)]),
      names,
    ]);
    if (outline !== before) {
      purpose = names.includes(wanted) ? wanted : names[0];
      const choices = Object.fromEntries(names.map((name) => [name, name]));
      fill(
        files,
        downloads.map((_, index) => downloadRow(() => downloads[index])),
      );
      fill(purposes, names.length > 1 && switcher("Call", choices, purpose, choosePurpose));
    }
    element.hidden = !downloads.length && !names.length;
    showCall();
  }

  function choosePurpose(chosen) {
    purpose = wanted = chosen;
    showCall();
  }

  const languages = switcher("Language", LANGUAGES, language, (chosen) => {
    language = chosen;
    showCall();
  });
  const top = h(
    "div.spread",
    h("div.row", purposes, languages),
    copyButton(() => code.textContent),
  );
  const call = h("div.stack.tight", top, code);
  const element = h(
    "section.card.late",
    h("h2", "Take it with you"),
    h("div.takeaway", files, call),
  );
  visit.onRemember(refresh);
  refresh();
  return { element, refresh };
}
