// A job's fields that belong to no algorithm: its exact curves, and the changes of its world.

import { button, fill, h } from "../base/dom.js";
import { checkboxes, field, layoutSelect, numberField } from "./fields.js";

const METRICS = [
  ["regrets", "Regret", "The sum of V*(s) − Q*(s, a) over the steps."],
  ["gaps", "Gap", "The optimal value minus the value of the greedy policy."],
  ["errors", "Error", "The root mean square error of the estimated values."],
];
const STEPS = { type: "integer", minimum: 1 };

/**
 * @param {string[]} ticked
 * @returns {{element: HTMLElement, read: () => string[], offer: (algorithms: Object[]) => void}}
 */
export function metricsField(ticked) {
  const { element, read } = checkboxes("metrics", "More curves, computed exactly", METRICS, ticked);

  function offer(algorithms) {
    const offered = algorithms.flatMap(({ metrics }) => metrics);
    for (const box of element.querySelectorAll("input"))
      box.parentNode.hidden = !offered.includes(box.value);
    element.hidden = !offered.length;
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
      rows.map(({ steps, layout }) => ({ after_steps: steps.read(), layout: layout.value })),
  };
}
