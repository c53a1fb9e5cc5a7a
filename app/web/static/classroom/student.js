// What the staff can do about one student: their name and id, their token, and removing them.

import { patch, post, remove } from "../base/api.js";
import { button, h } from "../base/dom.js";
import { me } from "../base/person.js";
import { invalid } from "../forms/errors.js";
import { field, form, input, openDialog } from "../forms/fields.js";
import { tokenBox } from "../views/join.js";

/**
 * @param {Object} student
 * @param {AbortSignal} signal
 * @param {() => Promise<unknown>} refresh
 * @returns {HTMLElement}
 */
export function studentControls({ id, name, student_id, id_checked, revoked }, signal, refresh) {
  const path = `/class/students/${id}`;

  function edit() {
    const [newName, newId] = [input(name), input(student_id)];
    const confirmed = h("input", { type: "checkbox" });

    async function submit() {
      if (!newName.value.trim()) throw invalid("name", "Type a name.");
      const setsId = confirmed.checked || newId.value !== student_id;
      await patch(path, { name: newName.value, student_id: setsId ? newId.value : null });
      if (student_id && !newId.value.trim()) await patch(path, { student_id: null });
      dialog.close();
    }

    async function removeStudent() {
      if (!confirm(`Remove ${name}, with all their work and marks? This cannot be undone.`)) return;
      await remove(path);
      dialog.close();
      await refresh();
    }

    const fields = [
      field("name", "Name", newName),
      field("student_id", "Id in your gradebook", newId),
      student_id &&
        !id_checked &&
        h("label.chip", confirmed, "They typed this id, and it is right"),
    ];
    const removing = h("div.row", button("Remove from the class", removeStudent, ".quiet"));
    const dialog = openDialog(signal, name, form("Save", submit, fields), removing);
  }

  async function reissue() {
    if (!confirm(`Give ${name} a new token? Their old one will stop working.`)) return;
    const { token } = await post(`${path}/token`);
    openDialog(signal, `A new token for ${name}`, tokenBox(token));
    await refresh();
  }

  async function revoke() {
    if (!confirm(`Revoke the token of ${name} and cancel their jobs? Their results will stay.`))
      return;
    await remove(`${path}/token`);
    await refresh();
  }

  // The table keeps a cell that looks the same, so the cell holds what its buttons depend on.
  return h(
    "div.controls.stacked",
    { "data-student": JSON.stringify([name, student_id, id_checked]) },
    me.teacher && button("Edit", edit, ".quiet"),
    button("New token", reissue, ".quiet"),
    me.teacher && !revoked && button("Revoke", revoke, ".quiet"),
  );
}
