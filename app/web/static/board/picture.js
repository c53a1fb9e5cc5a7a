// A layout by itself, with no policy on it.

import { h } from "../base/dom.js";
import { labelOf } from "../base/words.js";
import { armsFigure } from "./arms.js";
import { Board } from "./board.js";

/**
 * @param {Object} layout
 * @param {{rulers?: boolean}} [options]
 * @returns {HTMLElement}
 */
export function worldPicture(layout, { rulers = true } = {}) {
  const { form, panels } = layout.arrangement;
  if (form === "cells") return h("div.panel", new Board(layout, panels[0], { rulers }).element);
  if (form === "arms") {
    const arms = armsFigure();
    arms.show(layout, null);
    return arms.element;
  }
  const axis = layout.state_map.columns;
  const ends = [0, axis.count - 1].map((position) => h("span", labelOf(axis, position)));
  return h("div.line", h("b", axis.name), h("div.spread", ends));
}
