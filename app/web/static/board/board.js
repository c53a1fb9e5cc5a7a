// One panel of cells as an SVG in layers, and pointing at its cells by mouse, finger or keyboard.

import { fill, h, svg } from "../base/dom.js";
import { DIRECTIONS, UNIT, centre } from "./cells.js";
import { hasRoom } from "./overlays.js";
import { panelAt } from "./panel.js";
import { rulers } from "./rulers.js";
import { terrain, windStrip } from "./terrain.js";

// The smallest cell, in pixels, in which each kind of overlay can still be read.
const LEGIBLE = {
  "no-q": 58,
  "no-values": 40,
  "no-lone-values": 26,
  "no-actions": 11,
  "no-arrows": 7,
};

/**
 * @param {KeyboardEvent} event
 * @returns {string | undefined} the direction of a plain arrow key
 */
export function arrowOf({ key, altKey, ctrlKey, metaKey }) {
  return altKey || ctrlKey || metaKey ? undefined : key.match(/^Arrow(.+)/)?.[1].toLowerCase();
}

export class Board {
  #floor = svg("rect.floor");
  #layers = Object.fromEntries(
    ["heat", "terrain", "overlays", "top"].map((name) => [name, svg("g")]),
  );
  #cursor = svg("rect.cursor", { width: UNIT, height: UNIT, rx: 6, visibility: "hidden" });
  #svg = svg("svg", { role: "img" }, this.#floor, Object.values(this.#layers), this.#cursor);
  #rulers = h("div");
  #hasRulers;
  #pointed = null;
  #drawnAt = null;

  element = h("div.board", this.#svg, this.#rulers);

  /** @type {import("./panel.js").Panel} */
  panel;

  /**
   * @param {Object} layout one that is drawn as cells
   * @param {number[]} [at] which panel; by default the first
   * @param {{rulers?: boolean}} [options] whether to label a table's axes
   */
  constructor(layout, at, { rulers = false } = {}) {
    this.#hasRulers = rulers;
    this.setLayout(layout, at);
    new ResizeObserver(() => this.#fit()).observe(this.element);
  }

  /**
   * @param {Object} layout
   * @param {number[]} [at]
   */
  setLayout(layout, at = layout.arrangement?.panels[0] ?? []) {
    if (layout === this.panel?.layout && String(at) === this.#drawnAt) return;
    const panel = (this.panel = panelAt(layout, at));
    const [width, height] = [panel.width * UNIT, panel.height * UNIT];
    const isRuled = this.#hasRulers && !layout.grid;
    this.#drawnAt = String(at);
    this.#svg.setAttribute("viewBox", `0 0 ${width} ${height + windStrip(layout)}`);
    this.#svg.setAttribute("aria-label", `A grid of ${panel.height} × ${panel.width} cells`);
    this.#floor.setAttribute("width", width);
    this.#floor.setAttribute("height", height);
    this.element.classList.toggle("dense", !hasRoom(panel));
    this.element.classList.toggle("table", !layout.grid);
    this.element.style.setProperty("--columns", panel.width);
    this.element.style.setProperty("--rows", (height + windStrip(layout)) / UNIT);
    fill(this.#rulers, isRuled && rulers(layout));
    this.draw({ terrain: terrain(panel) });
    this.#fit();
  }

  /** @param {{heat?: any, terrain?: any, overlays?: any, top?: any}} layers their new content */
  draw(layers) {
    for (const [name, content] of Object.entries(layers)) fill(this.#layers[name], content);
  }

  /**
   * Let cells be pointed at.
   * @param {(state: number) => void} onPoint
   */
  point(onPoint) {
    const pointAt = (cell) => {
      const state = this.panel.stateIn(cell);
      this.#pointed = cell;
      const [x, y] = this.#centreOf(cell);
      this.#cursor.setAttribute("transform", `translate(${x - UNIT / 2} ${y - UNIT / 2})`);
      this.#cursor.setAttribute("visibility", "visible");
      if (state !== undefined) onPoint(state);
    };
    Object.assign(this.element, { tabIndex: 0, role: "application" });
    this.element.ariaLabel = "Grid. The arrow keys choose a cell.";
    for (const type of ["pointerdown", "pointermove"]) {
      this.element.addEventListener(type, (event) => {
        const cell = this.#cellAt(...this.#under(event));
        if (cell !== this.#pointed || type === "pointerdown") pointAt(cell);
      });
    }
    this.element.addEventListener("pointerenter", () => (this.#pointed = null));
    this.element.addEventListener("keydown", (event) => {
      if (!arrowOf(event)) return;
      event.preventDefault();
      const [dx, dy] = DIRECTIONS[arrowOf(event)];
      const [x, y] = this.#centreOf(this.#pointed ?? 0);
      pointAt(this.#pointed === null ? 0 : this.#cellAt(x + dx * UNIT, y + dy * UNIT));
    });
  }

  /**
   * Let cells be painted, by dragging or with the space bar.
   * @param {(cells: number[], begins: boolean) => void} onPaint `begins` is true for the first
   *   cell of a stroke
   */
  paint(onPaint) {
    let [last, toBoard] = [null, null];
    this.element.ariaLabel = "Grid. The arrow keys choose a cell, and the space bar paints it.";
    this.element.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      this.element.setPointerCapture(event.pointerId);
      // If the page shifts during a stroke, the stroke still follows the row that it began on.
      toBoard = this.#svg.getScreenCTM().inverse();
      last = this.#under(event, toBoard);
      onPaint([this.#cellAt(...last)], true);
    });
    this.element.addEventListener("pointermove", (event) => {
      if (!last) return;
      const here = this.#under(event, toBoard);
      onPaint(this.#cellsBetween(last, here), false);
      last = here;
    });
    this.element.addEventListener("lostpointercapture", () => (last = null));
    this.element.addEventListener("keydown", (event) => {
      if (![" ", "Enter"].includes(event.key) || this.#pointed === null) return;
      event.preventDefault();
      onPaint([this.#cellAt(...this.#centreOf(this.#pointed))], true);
    });
  }

  /** Tell the style sheet which overlays would be too small to read. */
  #fit() {
    const pixels = this.element.clientWidth / this.panel.width;
    for (const [name, least] of Object.entries(LEGIBLE))
      this.element.classList.toggle(name, pixels < least);
  }

  #under({ clientX, clientY }, toBoard = this.#svg.getScreenCTM().inverse()) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(toBoard);
    return [x, y];
  }

  #centreOf(cell) {
    return centre(this.panel, cell);
  }

  #cellAt(x, y) {
    const { height, width } = this.panel;
    const within = (position, cells) =>
      Math.min(cells - 1, Math.max(0, Math.floor(position / UNIT)));
    return within(y, height) * width + within(x, width);
  }

  /** A quick stroke skips cells between one event and the next. */
  #cellsBetween([x, y], [toX, toY]) {
    const steps = Math.ceil(Math.hypot(toX - x, toY - y) / (UNIT / 2));
    const along = (share) => this.#cellAt(x + (toX - x) * share, y + (toY - y) * share);
    return Array.from({ length: steps }, (_, step) => along((step + 1) / steps));
  }
}
