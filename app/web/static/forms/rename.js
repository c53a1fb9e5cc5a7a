// Renaming a job, a session or a world.

import { patch } from "../base/api.js";
import { field, form, input, openDialog } from "./fields.js";

/**
 * Ask for a new name, and store it.
 * @param {AbortSignal} signal
 * @param {string} path the record's, below /v1
 * @param {string | null} current
 */
export function askForName(signal, path, current) {
  const name = input(current);

  async function submit() {
    await patch(path, { name: name.value.trim() || null });
    dialog.close();
  }

  const dialog = openDialog(signal, "Rename", form("Save", submit, field("name", "Name", name)));
  name.select();
}
