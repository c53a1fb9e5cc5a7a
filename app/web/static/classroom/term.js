// The teacher's cards for adding assistants, and for ending a term.

import { post, remove } from "../base/api.js";
import { button, fill, h } from "../base/dom.js";
import { count } from "../base/words.js";
import { invalid } from "../forms/errors.js";
import { field, form, input, openDialog } from "../forms/fields.js";
import { card } from "../parts/page.js";
import { tokenBox } from "../views/join.js";

const MAY_DO =
  "An assistant sees what you see, and may extend a student's deadline and replace their token.";
const ENDING =
  "Ending the term makes a backup, and then removes the students and the assistants, with their work and marks. Your worlds stay, and the assignments become drafts.";

/**
 * @param {AbortSignal} signal
 * @param {() => Promise<unknown>} refresh
 * @returns {{element: HTMLElement, show: (assistants: Object[]) => void}}
 */
export function assistantsCard(signal, refresh) {
  const [list, typed] = [h("div"), input("")];

  async function add() {
    if (!typed.value.trim()) throw invalid("name", "Type the assistant's name.");
    const { name, token } = await post("/class/assistants", { name: typed.value });
    adding.reset();
    const advice = h("p.note", "They sign in with this token. It is shown only this once.");
    openDialog(signal, `The token of ${name}`, tokenBox(token), advice);
    await refresh();
  }

  function entry({ id, name }) {
    async function dismiss() {
      if (!confirm(`Remove ${name}, with their own jobs and sessions?`)) return;
      await remove(`/class/assistants/${id}`);
      await refresh();
    }

    const removing = button("Remove", dismiss, ".quiet");
    removing.ariaLabel = `Remove ${name}`;
    return h("div.spread", { "data-id": id }, h("b.name", name), removing);
  }

  function show(assistants) {
    const latest = h("div.stack.tight", assistants.map(entry));
    if (!latest.isEqualNode(list.firstChild)) fill(list, latest);
  }

  const adding = form("Add an assistant", add, field("name", "Name", typed));
  return { element: card("Assistants", h("p.note", MAY_DO), list, adding), show };
}

/**
 * @param {AbortSignal} signal
 * @param {() => Promise<unknown>} refresh
 * @returns {HTMLElement}
 */
export function endOfTermCard(signal, refresh) {
  function ask() {
    const [typed, content] = [input(""), h("div.stack")];

    async function end() {
      if (typed.value.trim().toLowerCase() !== "end") throw invalid("word", "Type the word “end”.");
      const { students, assistants, backup } = await post("/class/end-term");
      fill(
        content,
        h("p", `Removed ${count(students, "student")} and ${count(assistants, "assistant")}.`),
        h("p", "The backup is on the server:"),
        tokenBox(backup),
      );
      await refresh();
    }

    const word = field("word", "Export your marks first. Then type “end” to go on.", typed);
    fill(content, h("p", ENDING), form("End the term", end, word));
    openDialog(signal, "End the term", content);
  }

  return card("End of term", h("div.row", button("End the term…", ask)));
}
