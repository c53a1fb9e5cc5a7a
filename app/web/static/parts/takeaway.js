// What can be taken from a view: its files, and the calls that do the same from a program.

import { button, fill, h } from "../base/dom.js";
import { switcher } from "./page.js";

/**
 * A button that copies an element's text.
 * @param {HTMLElement} source
 * @returns {HTMLButtonElement}
 */
export function copyButton(source) {
  // `navigator.clipboard` is missing on a plain http:// address, which is how most labs are served.
  const element = button("Copy", () => {
    getSelection().selectAllChildren(source);
    if (!document.execCommand("copy")) return;
    getSelection().removeAllRanges();
    element.textContent = "Copied";
    setTimeout(() => (element.textContent = "Copy"), 1500);
  });
  return element;
}

/**
 * @typedef {Object} Download
 * @property {string} title
 * @property {string[]} formats
 * @property {(format: string) => string} href
 */

/**
 * @param {string} title
 * @param {string} path a result's, below /v1
 * @param {string[]} formats the suffixes that it takes
 * @param {string} [search] a query string
 * @returns {Download}
 */
export function download(title, path, formats, search = "") {
  return { title, formats, href: (format) => `/v1${path}.${format}${search}` };
}

function downloadRow({ title, formats, href }) {
  const name = title.toLowerCase().replaceAll(" ", "-");
  const link = (format) =>
    h(
      "a",
      { href: href(format), download: `${name}.${format}`, "aria-label": `${title} as ${format}` },
      format,
    );
  return h("li", h("span", title), formats.map(link));
}

/**
 * @returns {{element: HTMLElement,
 *   show: (calls: import("../base/calls.js").Calls, downloads: Download[]) => void}}
 */
export function takeaway() {
  const [files, code] = [h("ul.downloads"), h("pre", { tabindex: 0, "aria-label": "The call" })];
  let calls = null;
  let language = "curl";

  const languages = switcher("Language", { curl: "curl", python: "Python" }, language, (chosen) => {
    language = chosen;
    fill(code, calls[language]);
  });

  function show(latest, downloads) {
    calls = latest;
    fill(code, calls[language]);
    fill(files, downloads.filter(Boolean).map(downloadRow));
  }

  const call = h("div.stack.tight", h("div.spread", languages, copyButton(code)), code);
  return {
    element: h("section.card.late", h("h2", "Take it with you"), h("div.takeaway", files, call)),
    show,
  };
}
