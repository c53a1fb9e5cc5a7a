// One panel of a layout: which state each cell holds, as the layout's `state_map` says.

import { positionOf } from "../base/words.js";

/**
 * @typedef {Object} Panel what one board draws. Its cells are counted row by row, from the top
 * @property {Object} layout
 * @property {number} height
 * @property {number} width
 * @property {(cell: number) => number | undefined} stateIn
 * @property {(state: number) => number | undefined} cellOf whichever panel the state is in
 * @property {(states: number[]) => number[]} cellsOf of those states that are in this panel
 * @property {{cell: number, symbol: string}[]} held the keys and coins that have been taken
 */

/**
 * @param {Object} layout
 * @param {number} state
 * @returns {number[]} the position of the state's panel along each axis of panels
 */
export const positionsOf = ({ state_map }, state) =>
  state_map.panels.map((axis) => positionOf(axis, state));

/**
 * @param {Object} layout
 * @param {number[]} at a position along each axis of panels
 * @returns {Panel}
 */
export function panelAt(layout, at) {
  const places = layout.grid ? gridPlaces(layout, at) : tablePlaces(layout, at);
  const isHere = (state) => places.stateIn(places.cellOf(state)) === state;
  return {
    layout,
    ...places,
    cellsOf: (states) => states.filter(isHere).map(places.cellOf),
    held: (layout.items ?? []).filter((_, item) => at[item] === 1),
  };
}

function gridPlaces({ height, width, state_map }, at) {
  const first = at.reduce((sum, position, i) => sum + position * state_map.panels[i].stride, 0);
  const cellOf = (state) => state % (height * width);
  return { height, width, stateIn: (cell) => first + cell, cellOf };
}

function tablePlaces({ n_states, state_map: { rows, columns, panels, rows_upward } }, at) {
  const [height, width] = [rows?.count ?? 1, columns.count];

  function cellOf(state) {
    const [row, column] = [rows ? positionOf(rows, state) : 0, positionOf(columns, state)];
    return row < 0 ? undefined : (rows_upward ? height - 1 - row : row) * width + column;
  }

  const states = new Map();
  for (let state = 0; state < n_states; state++) {
    if (panels.every((axis, i) => positionOf(axis, state) === at[i]))
      states.set(cellOf(state), state);
  }
  states.delete(undefined);
  return { height, width, stateIn: (cell) => states.get(cell), cellOf };
}

/**
 * @template T
 * @param {Panel} panel
 * @param {T[]} values one for each state
 * @param {T} absent
 * @returns {T[]} one for each cell
 */
export const byCell = ({ height, width, stateIn }, values, absent) =>
  Array.from({ length: height * width }, (_, cell) => values[stateIn(cell)] ?? absent);
