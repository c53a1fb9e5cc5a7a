// A layout being edited: the stored one with some fields changed, and the way back.

const FIELDS = [
  "name",
  "grid",
  "tiles",
  "step_reward",
  "bump_reward",
  "tile_reward",
  "slip",
  "wind",
  "gust",
  "action_names",
  "max_steps",
  "gamma",
];

// Brushes beyond a layout's own.
const SPARE_TILES = {
  M: { kind: "floor", reward: -0.5 },
  T: { kind: "teleport", to: [0, 0] },
};

const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** A layout's view as a spec, without the values that the server worked out from others. */
function specOf(layout) {
  const fields = Object.fromEntries(FIELDS.map((name) => [name, layout[name]]));
  if (layout.bump_reward === layout.step_reward) fields.bump_reward = null;
  if (layout.max_steps === Math.max(100, 4 * layout.n_states)) fields.max_steps = null;
  const spare = Object.entries(SPARE_TILES).filter(([symbol]) => !(symbol in layout.tiles));
  return { ...fields, tiles: { ...layout.tiles, ...Object.fromEntries(spare) } };
}

export class Draft {
  #original;
  #past = [];

  /**
   * @param {Object} layout
   * @param {Object} edits
   */
  constructor(layout, edits) {
    this.#original = specOf(layout);
    const known = Object.entries(edits).filter(([name]) => FIELDS.includes(name));
    this.fields = { ...this.#original, ...Object.fromEntries(known) };
  }

  /** @returns {Object | null} the fields that differ from the stored layout's, if any do */
  get edits() {
    const changed = Object.entries(this.fields).filter(
      ([name, value]) => !same(value, this.#original[name]),
    );
    return changed.length ? Object.fromEntries(changed) : null;
  }

  /** @returns {Object} the draft with its size, as a board draws it */
  get layout() {
    const [height, width] = [this.fields.grid.length, [...this.fields.grid[0]].length];
    return { ...this.fields, height, width };
  }

  /** @returns {Object} the draft as the API takes it */
  get spec() {
    const withoutNulls = (fields) =>
      Object.fromEntries(Object.entries(fields).filter(([, v]) => v !== null));
    const used = new Set(this.fields.grid.join(""));
    const tiles = Object.entries(this.fields.tiles).filter(([symbol]) => used.has(symbol));
    const spec = withoutNulls(this.fields);
    if (!this.edits?.name && spec.name) spec.name = `${spec.name.slice(0, 80)} (edited)`;
    return {
      ...spec,
      tiles: Object.fromEntries(tiles.map(([symbol, tile]) => [symbol, withoutNulls(tile)])),
    };
  }

  /** Mark the point that `undo` goes back to. */
  checkpoint() {
    if (this.#past.at(-1) !== this.fields) this.#past.push(this.fields);
  }

  undo() {
    if (this.#past.at(-1) === this.fields) this.#past.pop();
    this.fields = this.#past.pop() ?? this.#original;
  }

  /** @param {Object} changes */
  set(changes) {
    this.fields = { ...this.fields, ...changes };
  }

  /**
   * @param {string} symbol
   * @param {Object} changes to its tile
   */
  setTile(symbol, changes) {
    const { tiles } = this.fields;
    this.set({ tiles: { ...tiles, [symbol]: { ...tiles[symbol], ...changes } } });
  }

  /**
   * @param {number[]} states
   * @param {string} symbol
   * @returns {boolean} whether any cell changed
   */
  paint(states, symbol) {
    const { width } = this.layout;
    const grid = [...this.fields.grid];
    for (const state of states) {
      const row = Math.floor(state / width);
      grid[row] = [...grid[row]].with(state % width, symbol).join("");
    }
    const changed = !same(grid, this.fields.grid);
    if (changed) this.set({ grid });
    return changed;
  }

  /**
   * Cut, or pad with floor, at the bottom and the right.
   * @param {{height?: number, width?: number}} size
   */
  resize(size) {
    const { height, width, grid, wind } = { ...this.layout, ...size };
    const fitted = (items, length, filler) => Array.from({ length }, (_, i) => items[i] ?? filler);
    this.set({
      grid: fitted(grid, height, "").map((row) => fitted([...row], width, ".").join("")),
      wind: wind.length ? fitted(wind, width, 0) : [],
    });
  }
}
