// Storing a map or a CSV of transitions that was dropped on the page or chosen. If the server needs
// to know more about the file, a dialog asks for it.

import { Problem, query, request } from "../base/api.js";
import { button, h } from "../base/dom.js";
import { go } from "../base/router.js";
import { fieldSchemas } from "../data/catalogue.js";
import { attempt, invalid } from "../forms/errors.js";
import { field, form, input, openDialog, select } from "../forms/fields.js";

// Each of these boxes appears once the server has asked for it.
const OPTIONS = {
  start: ["Start", "row, column, or a state"],
  goal: ["Goal, if it marks none", "row, column, or a state"],
  format: ["Format"],
  gamma: ["Discount γ"],
};
const COLUMNS = ["state", "action", "next_state", "probability", "reward", "terminated"];

/**
 * @param {AbortSignal} signal until it is aborted, files may be dropped anywhere on the page
 * @returns {HTMLElement} a button that opens the file chooser
 */
export function importer(signal) {
  const picker = h("input", { type: "file", hidden: true, onchange: () => take(picker.files[0]) });
  let [file, questions, dialog] = [null, null, null];

  async function store() {
    const body = await file.arrayBuffer().catch(() => {
      // A browser does not read a file that has changed since it was chosen.
      throw new Problem({
        detail: "The file has changed. Press “Choose the file again” to use it.",
      });
    });
    const options = { filename: file.name, ...questions.read() };
    try {
      go(
        "worlds",
        (await request("POST", `/layouts/import${query(options)}`, { body, signal })).id,
      );
    } catch (error) {
      throw error instanceof Problem ? await questions.learnFrom(error) : error;
    }
  }

  async function take(chosen) {
    if (!chosen) return;
    if (!dialog?.open || chosen.name !== file.name) {
      dialog?.close();
      questions = questionsAbout(store, () => picker.click());
    }
    file = chosen;
    picker.value = "";
    if (!(await attempt(questions.element, store)) && !dialog?.open) {
      dialog = openDialog(signal, `Importing ${file.name}`, questions.element);
      dialog.append(picker); // While a dialog is open, everything outside it is disabled.
      dialog.addEventListener("close", () => element.append(picker));
    }
  }

  function onDrag(event) {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", event.type === "dragover");
    if (event.type === "drop") take(event.dataTransfer.files[0]);
  }

  for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, onDrag, { signal });
  const element = h(
    "div",
    button("Import a file", () => picker.click()),
    picker,
  );
  return element;
}

/** A form that grows a box for each thing that the server could not tell from the file. */
function questionsAbout(submit, chooseAgain) {
  const [meanings, options] = [new Map(), new Map()];
  const symbols = h("div.fields");
  const legend = h(
    "fieldset.field",
    { "data-field": "legend", hidden: true },
    h("legend", "What each symbol means"),
    symbols,
  );
  const others = h("div.fields");
  const headers = COLUMNS.map(() => input("", { placeholder: "its usual name" }));
  const columns = h(
    "fieldset.field",
    { "data-field": "columns", hidden: true },
    h("legend", "The name of the column that holds each of these"),
    h(
      "div.fields",
      COLUMNS.map((name, i) => field(`column ${name}`, name.replace("_", " "), headers[i])),
    ),
  );
  const element = form("Import", submit, legend, columns, others);
  element.append(button("Choose the file again", chooseAgain));

  function read() {
    const entries = [...meanings]
      .filter(([, { value }]) => value)
      .map(([symbol, { value }]) => `${symbol}:${value}`);
    const given = [...options].map(([name, { value }]) => [name, value.trim() || null]);
    const named = headers.flatMap(({ value }, i) => (value.trim() ? `${COLUMNS[i]}:${value}` : []));
    return {
      legend: entries.join(",") || null,
      columns: named.join(",") || null,
      ...Object.fromEntries(given),
    };
  }

  /** Add the boxes that a problem calls for, and return the error to show. */
  async function learnFrom(problem) {
    if (problem.symbols?.length) {
      // A teleport needs a target, which a legend cannot give.
      const kinds = (await fieldSchemas()).tile.kind.enum.filter((kind) => kind !== "teleport");
      for (const symbol of problem.symbols.filter((each) => !meanings.has(each))) {
        meanings.set(symbol, select([["", "choose…"], ...kinds.map((kind) => [kind, kind])], ""));
        symbols.append(field(`symbol ${symbol}`, h("code", symbol), meanings.get(symbol)));
      }
      legend.hidden = false;
      return invalid("legend", "Choose a meaning for each symbol.");
    }
    if (problem.errors.some((error) => error.field === "columns")) {
      columns.hidden = false;
      return invalid(
        "columns",
        problem.message.replace(/; [^;]*`columns=.*/, ". Type the names above."),
      );
    }
    const hasNoStart = problem.code === "no_start"; // Such a map often has no goal either.
    for (const [name, [label, placeholder]] of Object.entries(OPTIONS)) {
      const needed =
        problem.errors.some((error) => error.field === name) ||
        problem.message.includes(`\`${name}`) ||
        (hasNoStart && name === "goal");
      if (!needed || options.has(name)) continue;
      options.set(name, input("", { placeholder }));
      others.append(field(name, label, options.get(name)));
    }
    return hasNoStart
      ? invalid("start", "The map marks no start. Give its row and column, counting from 0.")
      : problem;
  }

  return { element, read, learnFrom };
}
