// A box in which a table's state is chosen by its name or its number.

import { h } from "../base/dom.js";
import { stateName } from "../base/words.js";
import { parsedField } from "../forms/fields.js";
import { Unreadable } from "../forms/numbers.js";

const MOST_SUGGESTED = 2000;

let listsMade = 0;

/**
 * @param {string} name
 * @param {string} label
 * @param {Object} layout
 * @param {number} count only so many of its first states can be chosen
 * @param {string} placeholder
 * @returns {import("../forms/fields.js").Box & {find: () => number | undefined}} `read` gives the
 *   state, or undefined if the box is empty. `find` also gives undefined for text that is no state
 */
export function stateBox(name, label, layout, count, placeholder) {
  let names = null; // A large table's are listed only once somebody types.
  const allNames = () => (names ??= Array.from({ length: count }, (_, s) => stateName(layout, s)));

  /** A name comes before a number, because a file's states may be named by other numbers. */
  function find() {
    const text = box.control.value.trim();
    if (!text) return undefined;
    const number = /^\d+$/.test(text) && Number(text) < count ? Number(text) : -1;
    const loosely = allNames().findIndex((each) => each.toLowerCase() === text.toLowerCase());
    const axis = layout.state_map.name_parts[0].name;
    const found = [names.indexOf(text), loosely, names.indexOf(`${axis} ${text}`), number];
    return found.find((state) => state >= 0);
  }

  function parse(text) {
    const state = find();
    if (state !== undefined || !text.trim()) return state;
    throw new Unreadable(`Give a state's name, such as “${names[0]}”, or its number.`);
  }

  const box = parsedField(name, label, parse, { placeholder });
  if (count <= MOST_SUGGESTED) {
    const id = `states-${listsMade++}`;
    box.control.setAttribute("list", id);
    const options = allNames().map((value) => h("option", { value }));
    box.element.append(h("datalist", { id }, options));
  }
  return { ...box, find };
}
