// Storing a map file that was dropped on the page, or chosen.

import { query, request } from "../base/api.js";
import { button, h } from "../base/dom.js";
import { go } from "../base/router.js";
import { field, form, input } from "../parts/fields.js";

const OPTIONS = [
  ["legend", "What its symbols mean", "1:wall,2:start,3:goal"],
  ["start", "Start, if it marks none", "row,column"],
  ["goal", "Goal, if it marks none", "row,column"],
];

/**
 * @param {AbortSignal} signal until when files may be dropped anywhere on the page
 * @returns {HTMLElement} a button, and a dialog for a file that needs more said about it
 */
export function importer(signal) {
  const options = OPTIONS.map(([name, , placeholder]) => input("", { name, placeholder }));
  const picker = h("input", { type: "file", hidden: true, onchange: () => take(picker.files[0]) });
  let file = null;

  async function store() {
    const said = Object.fromEntries(options.map(({ name, value }) => [name, value || null]));
    try {
      const path = `/layouts/import${query({ name: file.name.slice(0, 80), ...said })}`;
      go("worlds", (await request("POST", path, { body: file, signal })).id);
    } catch (error) {
      if (!signal.aborted && !dialog.open) dialog.showModal();
      throw error;
    }
  }

  const retry = form(
    "Import",
    store,
    OPTIONS.map(([name, label], i) => field(name, label, options[i])),
  );
  const close = button("Close", () => dialog.close(), ".quiet");
  const dialog = h("dialog.card", h("div.spread", h("h2", "This map needs a hand"), close), retry);

  function take(given) {
    file = given;
    picker.value = "";
    for (const option of options) option.value = "";
    if (file) retry.requestSubmit();
  }

  function onDrag(event) {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", event.type === "dragover");
    if (event.type === "drop") take(event.dataTransfer.files[0]);
  }

  for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, onDrag, { signal });
  return h(
    "div",
    button("Import a map", () => picker.click()),
    picker,
    dialog,
  );
}
