// A job's fields that belong to no algorithm: its lists of names, and the changes of its world.

import { button, fill, h } from "../base/dom.js";
import { readAll } from "./errors.js";
import { checkboxes, field, inOrder, layoutSelect, numberField } from "./fields.js";

const STEPS = { type: "integer", minimum: 1 };

/**
 * A list of names, such as metrics, of which the chosen algorithms offer some.
 * @param {string} name the field's
 * @param {string} legend
 * @param {string[]} given
 * @param {Object<string, {title: string, description: string}>} [words] for those that have any
 * @returns {{element: HTMLElement, read: () => string[], offer: (names: string[]) => void}}
 */
export function choicesField(name, legend, given, words = {}) {
  const element = h("div");
  let [ticks, offered] = [{ read: () => given }, null];
  const read = () => inOrder(ticks.read(), given);

  function offer(names) {
    const distinct = [...new Set(names)];
    if (String(distinct) === offered) return;
    offered = String(distinct);
    const choices = distinct.map((each) => [
      each,
      words[each]?.title ?? each,
      words[each]?.description,
    ]);
    ticks = checkboxes(name, legend, choices, ticks.read());
    fill(element, ticks.element).hidden = !distinct.length;
  }

  return { element, read, offer };
}

/**
 * @param {{after_steps: string | number, layout: string}[]} given
 * @param {Object[]} layouts
 * @param {() => Object} world the layout that the job starts on
 * @returns {{element: HTMLElement, read: () => Object[], typed: () => Object[], refresh: () => void}}
 *   `refresh` offers the layouts that fit the world
 */
export function changesField(given, layouts, world) {
  const list = h("div.stack.tight");
  let rows = [];
  const typed = () =>
    rows.map(({ steps, layout }) => ({ after_steps: steps.control.value, layout: layout.value }));
  const fits = (layout) =>
    ["n_states", "n_actions", "width"].every((name) => layout[name] === world()[name]);

  function row({ after_steps: text, layout: id }, index) {
    const steps = numberField(`changes.${index}.after_steps`, "After steps", STEPS, {
      text,
      required: true,
    });
    // A layout that no longer fits stays chosen, so that the server can say what is wrong with it.
    const layout = layoutSelect(
      layouts.filter((each) => fits(each) || each.id === id),
      id,
    );
    const drop = button("×", () => change(typed().toSpliced(index, 1)), ".quiet.more");
    drop.ariaLabel = "Remove this change";
    const element = h(
      "div.fields.change",
      steps.element,
      field(`changes.${index}.layout`, "it becomes", layout),
      drop,
    );
    return { steps, layout, element };
  }

  function show(changes) {
    rows = changes.map(row);
    fill(
      list,
      rows.map(({ element }) => element),
    );
  }

  function change(changes) {
    show(changes);
    element.dispatchEvent(new Event("input", { bubbles: true }));
  }

  function add() {
    const others = layouts.filter((each) => fits(each) && each.id !== world().id);
    const next = others.find(({ id }) => id.startsWith(world().id)) ?? others[0] ?? world();
    change([...typed(), { after_steps: "", layout: next.id }]);
    rows.at(-1).steps.control.focus();
  }

  const element = h(
    "div.stack.tight",
    { "data-field": "changes" },
    list,
    button("Change the world during the run", add),
  );
  show(given);
  return {
    element,
    typed,
    refresh: () => show(typed()),
    read: () =>
      readAll(rows.map(({ steps }) => steps)).map((after_steps, index) => ({
        after_steps,
        layout: rows[index].layout.value,
      })),
  };
}
