// The editor's boxes. Each changes the draft as one types, and the draft keeps the typed text.

import { isValid } from "../forms/errors.js";

/** @typedef {import("../forms/fields.js").Box} Box */

/**
 * @param {import("./draft.js").Draft} draft
 * @param {() => void} onChange
 * @returns {(box: Box, change: (value: any, before: Object) => Object, typed?: Object) => Box} a
 *   function that connects a box to the draft. `change` gives the fields that its value changes
 */
export function connector(draft, onChange) {
  return (box, change, typed = {}) => {
    const name = box.element.dataset.field;
    const { control } = box;

    // Invalid text changes nothing. Solving shows its error.
    const changes = (before) => (isValid(box) ? change(box.read(), before) : {});

    control.value = draft.history.now.typed[name] ?? control.value;
    control.dispatchEvent(new Event("input"));
    control.addEventListener("input", () => {
      draft.change(name, changes, { ...typed, [name]: control.value });
      onChange();
    });
    return box;
  };
}
