// A dialog that changes one text of a record, such as the name of a job.

import { patch } from "../base/api.js";
import { field, form, input, openDialog } from "./fields.js";

/**
 * Ask for a new text, and store it.
 * @param {AbortSignal} signal
 * @param {string} path the record's, below /v1
 * @param {string | null} current
 * @param {{title: string, name: string, label: string}} [what] by default, the record's name
 */
export function askForName(
  signal,
  path,
  current,
  what = { title: "Rename", name: "name", label: "Name" },
) {
  const text = input(current);

  async function submit() {
    await patch(path, { [what.name]: text.value.trim() || null });
    dialog.close();
  }

  const dialog = openDialog(
    signal,
    what.title,
    form("Save", submit, field(what.name, what.label, text)),
  );
  text.select();
}
