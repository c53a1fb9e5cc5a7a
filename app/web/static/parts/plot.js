// Lines with bands, drawn by plotly.js. It reads labels as markup, so they are escaped.

import { fill, h, svg } from "../base/dom.js";
import { pauseUntilRefresh } from "../base/pace.js";
import { count, number } from "../base/words.js";

/**
 * @typedef {Object} Line
 * @property {string} label
 * @property {string} colour
 * @property {number[]} x
 * @property {{mean: number[], low?: number[] | null, high?: number[] | null,
 *   runs?: number[]}} band
 * @property {number[]} [sizes] to draw dots of these sizes, and no line
 * @property {number[]} [dashes] in widths of the line
 * @property {number} [marker] the place of its shape in `MARKERS`
 */

/** After Okabe and Ito's palette, which colour-blind readers can tell apart. */
export const COLOURS = [
  "#1c86e2",
  "#e0661f",
  "#12a37a",
  "#cc79a7",
  "#e6a817",
  "#6cc3ee",
  "#8b7be8",
  "#8a909c",
];

const RETRY_MS = 2000;
const [MOST_DOTTED, MOST_TICKS] = [25, 11];
const MARKERS = ["circle", "square", "triangle-up", "diamond", "cross"];
const WIDTH = 2;
const GREY = "#8a909c";
// The reference lines, by their fields in the API. Each has its name and its pattern.
const LEVELS = {
  optimum: ["optimum", "dash"],
  baseline: ["random", "dot"],
  best_fit: ["best fit", "dash"],
  fixed_point: ["TD's fixed point", "dot"],
};
const PATTERNS = { dash: [3, 2], dot: [1, 1.5] };
const OPTIONS = {
  displayModeBar: false,
  showSendToCloud: false,
  showTips: false,
  responsive: true,
  doubleClick: false,
};

let loading = null;

function plotly() {
  loading ??= new Promise((resolve) => {
    const onload = () => resolve(window.Plotly);
    function onerror({ target }) {
      target.remove();
      loading = null;
      resolve(pauseUntilRefresh(RETRY_MS).then(plotly));
    }
    document.head.append(h("script", { src: "/static/plotly.js", onload, onerror }));
  });
  return loading;
}

/**
 * @param {{colour: string, dashes?: number[]}} style
 * @returns {SVGElement} a sample of a line, for a legend
 */
export function swatch({ colour, dashes = [] }) {
  const pattern = dashes.map((length) => WIDTH * length).join(" ");
  const line = svg("path", { d: "M0 2h28", stroke: colour, "stroke-dasharray": pattern || null });
  return svg("svg.swatch", { viewBox: "0 0 28 4", "aria-hidden": "true" }, line);
}

/** In an unfinished job, the later points of a line are means over fewer runs. */
function runsIn({ runs = [] }) {
  const [least, most] = [Math.min(...runs), Math.max(...runs)];
  return most > 1 && ` (${least < most ? `${number(least, 1)} to ` : ""}${count(most, "run")})`;
}

const escaped = (text) => text.replaceAll(/[&<>%]/g, (symbol) => `&#${symbol.charCodeAt(0)};`);

/**
 * SVG cannot place a point that is 10⁹⁰ pixels away, so such points are drawn nearer. The interval
 * of a mean that is far off the scale is left out, because it could cover the whole chart.
 */
function inReach({ mean, low, high }, { ymin = -Infinity, ymax = Infinity, log, has_bands }) {
  const span = log ? Infinity : ymax - ymin;
  const nearer = (y) => y && Math.min(Math.max(y, ymin - 100 * span), ymax + 100 * span);
  const isFar = (index) => mean[index] < ymin - span || mean[index] > ymax + span;
  const edge = (ends) => ends.map((end, index) => (isFar(index) ? null : nearer(end)));
  const band = low && has_bands !== false && { low: edge(low), high: edge(high) };
  return { mean: mean.map(nearer), ...band };
}

function traces({ label, colour, dashes = [], marker: shape = 0, x, sizes, band: given }, axes) {
  const { mean, low, high } = inReach(given, axes);
  const edge = { x, mode: "lines", line: { width: 0 }, hoverinfo: "skip" };
  const band =
    low && !sizes
      ? [
          { ...edge, y: low },
          { ...edge, y: high, fill: "tonexty", fillcolor: `${colour}30` },
        ]
      : [];
  const hovertemplate = `%{y:.4~g} at %{x:,}<br>${escaped(label)}<extra></extra>`;
  const dash = dashes.map((length) => `${WIDTH * length}px`).join(",") || "solid";
  const line = { color: colour, width: WIDTH, dash };
  const marker = {
    color: colour,
    symbol: MARKERS[shape],
    size: sizes ?? 6,
    opacity: 1,
    line: { width: 0 },
  };
  const joined = x.length > MOST_DOTTED ? "lines" : "lines+markers";
  const trace = { x, y: mean, mode: sizes ? "markers" : joined, line, marker, hovertemplate };
  if (low && sizes) {
    const distances = (ends) =>
      ends.map((end, i) => (end === null ? null : Math.abs(end - mean[i])));
    trace.error_y = { array: distances(high), arrayminus: distances(low), color: colour };
  }
  return [...band, trace];
}

/** An axis whose positions 0, 1, 2 … have names. */
function named(names) {
  if (!names?.length) return {};
  const every = Math.ceil(names.length / MOST_TICKS);
  const tickvals = [...names.keys()].filter((position) => position % every === 0);
  const ticktext = tickvals.map((position) => escaped(names[position]));
  const margin = Math.max(0.5, names.length / 30);
  return { tickvals, ticktext, range: [-margin, names.length - 1 + margin] };
}

/** A limit that is not given is chosen from the data, or else is the `usual` one. */
function scale(min, max, log, usual = []) {
  const given = [min ?? usual[0], max ?? usual[1]];
  const range = given.map((end) => (end === undefined ? null : log ? Math.log10(end) : end));
  const autorange = range[0] === null ? range[1] === null || "min" : range[1] === null && "max";
  const decades = log && !autorange && range[1] - range[0];
  const ticks = decades >= 2 && { dtick: Math.ceil(decades / MOST_TICKS) };
  return { type: log ? "log" : "linear", range, autorange, ...ticks };
}

/** Two limits as text, with no more digits than it takes to tell them well apart. */
function rounded([low, high]) {
  const spare = Math.log10(Math.max(Math.abs(low), Math.abs(high)) / (high - low));
  const digits = Math.min(17, 3 + Math.max(0, Math.ceil(spare)));
  return [low, high].map((end) => String(Number(end.toPrecision(digits))));
}

function axis(title) {
  const quiet = {
    gridcolor: `${GREY}30`,
    zeroline: false,
    automargin: true,
    exponentformat: "power",
    minexponent: 6,
    separatethousands: true,
  };
  return { title: { text: title, standoff: 10, font: { size: 13 } }, ...quiet };
}

const rule = (dash, ends) => ({ type: "line", line: { color: GREY, width: 1.5, dash }, ...ends });

export class Plot {
  #canvas = h("div.plot", { role: "img", "aria-label": "A chart" });
  #legend = h("figcaption.legend");
  #levels = [];
  #marked = [];
  #signal;
  #onZoom;

  element = h("figure", this.#canvas, this.#legend);

  /**
   * @param {AbortSignal} signal
   * @param {(limits: Object | null) => void} [onZoom] lets a part be chosen by dragging. It gets
   *   that part's limits or, after a double click, null
   */
  constructor(signal, onZoom) {
    [this.#signal, this.#onZoom] = [signal, onZoom];
    signal.addEventListener("abort", () => window.Plotly?.purge(this.#canvas));
  }

  /**
   * @param {Line[]} lines
   * @param {Object} axes the labels, limits and reference lines, as the API gives them
   */
  async show(lines, axes) {
    const { x_label: x, y_label: y, has_bands: hasBands = true } = axes;
    const Plotly = await plotly();
    this.#signal.throwIfAborted();
    const known = Object.entries(LEVELS)
      .map(([field, [name, dash]]) => ({ name, dash, level: axes[field] }))
      .filter(({ level }) => Number.isFinite(level));
    const across = { xref: "paper", x0: 0, x1: 1 };
    this.#levels = known
      .filter(({ level }) => level >= axes.ymin && level <= axes.ymax)
      .map(({ dash, level }) => rule(dash, { ...across, y0: level, y1: level }));
    const layout = {
      xaxis: {
        ...axis(x),
        showgrid: false,
        exponentformat: "SI",
        ...named(axes.x_names),
        ...scale(axes.xmin, axes.xmax, axes.x_log, named(axes.x_names).range),
      },
      yaxis: {
        ...axis(y),
        ...named(axes.y_names),
        ...scale(axes.ymin, axes.ymax, axes.log, named(axes.y_names).range),
      },
      shapes: [...this.#levels, ...this.#marked],
      font: { family: getComputedStyle(document.body).fontFamily, size: 12 },
      margin: { l: 50, r: 10, t: 8, b: 40 },
      paper_bgcolor: "transparent",
      plot_bgcolor: "transparent",
      showlegend: false,
      // A finger scrolls the page.
      dragmode: this.#onZoom && !matchMedia("(pointer: coarse)").matches ? "zoom" : false,
    };
    this.#canvas.ariaLabel = `A chart of ${y}, by ${x}`;
    fill(
      this.#legend,
      lines.map((line) => h("span", swatch(line), line.label, runsIn(line.band))),
      known.map(({ name, dash, level }) =>
        h("span", swatch({ colour: GREY, dashes: PATTERNS[dash] }), `${name} ${number(level)}`),
      ),
      lines.some(({ band }) => band.low) &&
        h(
          "span",
          hasBands
            ? `${lines[0].sizes ? "Bars" : "Bands"} are 95% intervals.`
            : "Too many lines to show their bands.",
        ),
    );
    const isNew = !this.#canvas.data;
    await Plotly.react(
      this.#canvas,
      lines.flatMap((line) => traces(line, axes)),
      layout,
      OPTIONS,
    );
    if (!isNew || !this.#onZoom) return;
    this.#canvas.on("plotly_relayout", (changes) => this.#zoomed(changes));
    this.#canvas.on("plotly_doubleclick", () => this.#onZoom(null));
  }

  /** Only a drag gives the ends of a range one by one. */
  #zoomed(changes) {
    const limits = ["x", "y"].flatMap((name) => {
      const ends = [0, 1].map((end) => changes[`${name}axis.range[${end}]`]);
      const { type, range } = this.#canvas.layout[`${name}axis`];
      if (ends.every((end) => end === undefined)) return [];
      const [low, high] = rounded(range.map((end) => (type === "log" ? 10 ** end : end)));
      return Object.entries({ [`${name}min`]: low, [`${name}max`]: high });
    });
    if (limits.length) this.#onZoom(Object.fromEntries(limits));
  }

  /** @param {number} x where to draw an upright line */
  mark(x) {
    this.#marked = [rule("solid", { x0: x, x1: x, yref: "paper", y0: 0, y1: 1 })];
    if (this.#canvas.data)
      window.Plotly.relayout(this.#canvas, { shapes: [...this.#levels, ...this.#marked] });
  }
}
