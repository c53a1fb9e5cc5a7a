// A board for each of a layout's panels that is on screen, and the controls that choose them.

import { fill, h } from "../base/dom.js";
import { labelOf, phraseOf } from "../base/words.js";
import { Board } from "./board.js";

const MOST_LISTED = 4; // An axis with more positions than this is chosen with a slider.

/** The boards are kept from one layout to the next, so that a stroke of the brush can go on. */
export class Panels {
  #boards = [];
  #connected = { onPoint: new Set(), onPaint: new Set() };
  #frames = [];

  element = h("div.panels");

  /**
   * @param {Object} layout
   * @param {number[][]} shown the positions of each panel
   * @param {{onPoint?: Function, onPaint?: Function}} [listeners] as `Board` takes them
   * @returns {Board[]}
   */
  show(layout, shown, { onPoint, onPaint } = {}) {
    const boards = shown.map((at, i) => {
      const board = (this.#boards[i] ??= new Board(layout, at, { rulers: true }));
      const frame = (this.#frames[i] ??= h("div.panel", h("b"), board.element));
      board.setLayout(layout, at);
      const phrases = layout.state_map.panels.map((axis, j) => phraseOf(axis, at[j]));
      fill(frame.firstChild, shown.length > 1 && phrases.join(", "));
      if (this.#isNew("onPoint", onPoint, board)) board.point(onPoint);
      if (this.#isNew("onPaint", onPaint, board)) board.paint(onPaint);
      return board;
    });
    for (const frame of this.#frames.slice(shown.length)) frame.remove();
    this.element.append(...this.#frames.slice(this.element.childElementCount, shown.length));
    this.element.classList.toggle("several", shown.length > 1);
    return boards;
  }

  #isNew(name, listener, board) {
    const connected = this.#connected[name];
    return listener && !connected.has(board) && connected.add(board);
  }
}

/**
 * @param {(at: number[]) => void} onChoose
 * @returns {{element: HTMLElement, show: (axes: Object[], at: number[]) => void}}
 */
export function panelChooser(onChoose) {
  const element = h("div.row.chooser", { role: "group", "aria-label": "Panel", hidden: true });
  let [outline, controls] = [null, []];
  const oninput = () => onChoose(controls.map(({ value }) => Number(value)));

  function controlFor(axis) {
    const attributes = { oninput, "aria-label": axis.name };
    if (axis.count > MOST_LISTED)
      return h("input", { type: "range", max: axis.count - 1, ...attributes });
    const option = (_, value) => h("option", { value }, labelOf(axis, value));
    return h("select", attributes, Array.from({ length: axis.count }, option));
  }

  function show(axes, at) {
    const latest = JSON.stringify(axes.map(({ name, count }) => [name, count]));
    if (latest !== outline) {
      [outline, controls] = [latest, axes.map(controlFor)];
      const labelled = (axis, i) => h("label", h("span", axis.name), controls[i], h("b"));
      fill(element, axes.map(labelled));
    }
    controls.forEach((control, i) => {
      control.value = at[i];
      if (control.type === "range") fill(control.nextSibling, labelOf(axes[i], at[i]));
    });
    element.hidden = !axes.length;
  }

  return { element, show };
}
