// The labelled axes of a table's board. They are HTML, so their type is the same size everywhere.

import { h } from "../base/dom.js";
import { labelOf } from "../base/words.js";

/**
 * @param {Object} layout a table
 * @returns {HTMLElement[]}
 */
export function rulers({ state_map: { rows, columns, rows_upward }, arrangement }) {
  return [
    ruler(".across", columns, arrangement.column_ticks, "left"),
    rows && ruler(".down", rows, arrangement.row_ticks, rows_upward ? "bottom" : "top"),
  ];
}

function ruler(classes, axis, ticks, side) {
  const labels = ticks.map((position) => {
    const label = h(`span.from-${side}`, labelOf(axis, position));
    label.style[side] = `${(100 * (position + 0.5)) / axis.count}%`;
    return label;
  });
  const isWide = labels.some(({ textContent }) => textContent.length > 3);
  return h(`div.ruler${classes}${isWide ? ".wide" : ""}`, labels, h("b", axis.name));
}
