// A layout that is being edited, with the history that Undo and Redo go through.

// Brushes that are offered beside a layout's own tiles.
const SPARE_TILES = {
  M: { kind: "floor", reward: -0.5 },
  T: { kind: "teleport", to: [0, 0] },
  K: { kind: "key" },
  D: { kind: "door", key: "K" },
  $: { kind: "coin", reward: 0.5 },
};
const MOST_UNDONE = 100;
const EDITED = " (edited)";

const same = (one, other) => JSON.stringify(one ?? null) === JSON.stringify(other ?? null);
const withoutNulls = (fields) =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => (value ?? null) !== null));

/**
 * @typedef {Object} Version
 * @property {Object} fields the layout's, as the API takes them
 * @property {Object<string, string>} typed the text of each box that has been typed in
 */

export class Draft {
  #original;
  #lastAction = null;
  #base;

  /** @type {"grid" | "family" | "table"} */
  kind;

  /** @type {{past: Version[], now: Version, future: Version[]}} plain data, which can be kept */
  history;

  /**
   * @param {Object} layout the stored one
   * @param {Object | null} spec its fields, as they were given. A table needs none, because its
   *   draft has the stored layout as its base
   * @param {Object} edits changes to start with
   * @param {Object} [history] of an earlier draft of the same layout, to continue from
   */
  constructor(layout, spec, edits, history) {
    this.kind = layout.family ? "family" : layout.grid ? "grid" : "table";
    this.#base = layout.id;
    this.#original = { ...spec, description: null };
    if (this.kind === "table") {
      const { name, gamma, horizon, reward_noise } = layout;
      this.#original = { name, gamma, horizon, reward_noise: reward_noise || null };
    } else if (this.kind === "grid") {
      const spare = Object.entries(SPARE_TILES).filter(([symbol]) => !(symbol in layout.tiles));
      const tiles = { ...layout.tiles, ...Object.fromEntries(spare) };
      Object.assign(this.#original, { tiles, action_names: layout.action_names });
    }
    const now = { fields: { ...this.#original, ...edits }, typed: {} };
    this.history = history ?? { past: [], now, future: [] };
  }

  get fields() {
    return this.history.now.fields;
  }

  /** @returns {Object | null} the fields that differ from the stored layout's, if any do */
  get edits() {
    const changed = Object.entries(this.fields).filter(
      ([name, value]) => !same(value, this.#original[name]),
    );
    return changed.length ? Object.fromEntries(changed) : null;
  }

  /** @returns {Object} what a board draws of a grid's draft, before the server has seen it */
  get terrain() {
    const { grid, tiles, wind, action_names } = this.fields;
    return { grid, tiles, wind, action_names, height: grid.length, width: [...grid[0]].length };
  }

  /** @returns {Object} the draft as the API takes it */
  get spec() {
    const spec = withoutNulls(this.fields);
    if (!this.edits?.name && spec.name && !spec.name.endsWith(EDITED))
      spec.name = [...spec.name].slice(0, 80).join("") + EDITED;
    if (this.kind === "family") return spec;
    if (this.kind === "table") {
      // An emptied box removes the base's horizon or noise, which leaving it out would keep.
      const { horizon, reward_noise, ...others } = spec;
      const edited = (name, value) => name in (this.edits ?? {}) && { [name]: value ?? 0 };
      const own = { ...edited("horizon", horizon), ...edited("reward_noise", reward_noise) };
      return { base: this.#base, ...others, ...own };
    }
    const used = new Set(this.fields.grid.join(""));
    const tiles = Object.entries(this.fields.tiles).filter(([symbol]) => used.has(symbol));
    return {
      ...spec,
      tiles: Object.fromEntries(tiles.map(([symbol, tile]) => [symbol, withoutNulls(tile)])),
    };
  }

  /**
   * A change replaces the last one if both have the same `action`, so they are undone together.
   * @param {unknown} action such as the name of a box, or a symbol for one stroke of the brush
   * @param {(before: Object) => Object} change gives the changed fields. `before` holds the fields
   *   as they were when the action began
   * @param {Object<string, string | undefined>} [typed]
   */
  change(action, change, typed = {}) {
    const { now } = this.history;
    const past = action === this.#lastAction ? this.history.past : [...this.history.past, now];
    const before = past.at(-1).fields;
    const fields = { ...before, ...change(before) };
    this.#lastAction = action;
    this.history = {
      past: past.slice(-MOST_UNDONE),
      now: { fields, typed: { ...now.typed, ...typed } },
      future: [],
    };
  }

  undo() {
    const { past, now, future } = this.history;
    if (past.length) this.#moveTo(past.slice(0, -1), past.at(-1), [now, ...future]);
  }

  redo() {
    const { past, now, future } = this.history;
    if (future.length) this.#moveTo([...past, now], future[0], future.slice(1));
  }

  #moveTo(past, now, future) {
    this.history = { past, now, future };
    this.#lastAction = null;
  }

  /**
   * @param {unknown} stroke
   * @param {number[]} cells
   * @param {string} symbol
   * @returns {boolean} whether any cell changed
   */
  paint(stroke, cells, symbol) {
    const { width } = this.terrain;
    const grid = [...this.fields.grid];
    for (const cell of cells) {
      const row = Math.floor(cell / width);
      grid[row] = [...grid[row]].with(cell % width, symbol).join("");
    }
    const changed = !same(grid, this.fields.grid);
    if (changed) this.change(stroke, () => ({ grid }));
    return changed;
  }
}

/**
 * Cut a grid, or pad it with floor, at the bottom and the right.
 * @param {{grid: string[], wind?: number[]}} fields
 * @param {{height?: number, width?: number}} size
 * @returns {{grid: string[], wind?: number[]}}
 */
export function resized({ grid, wind }, { height = grid.length, width = [...grid[0]].length }) {
  const fitted = (items, length, filler) => Array.from({ length }, (_, i) => items[i] ?? filler);
  return {
    grid: fitted(grid, height, "").map((row) => fitted([...row], width, ".").join("")),
    wind: wind?.length ? fitted(wind, width, 0) : wind,
  };
}
