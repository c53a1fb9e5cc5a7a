// Lines with bands, drawn by plotly.js. It reads labels as markup, so they are escaped.

import { fill, h } from "../base/dom.js";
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
 * @property {boolean} [dashed]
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
const GREY = "#8a909c";
const LEVELS = { optimum: "dash", random: "dot" };
const OPTIONS = {
  displayModeBar: false,
  showSendToCloud: false,
  showTips: false,
  responsive: true,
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
 * @param {string} colour
 * @param {boolean} [dashed]
 * @returns {HTMLElement} a sample of a line, for a legend
 */
export function swatch(colour, dashed = false) {
  const sample = h(dashed ? "i.sample-line.optimum" : "i.sample-line");
  sample.style.color = colour;
  return sample;
}

/** In an unfinished job, the later points of a line are means over fewer runs. */
function runsIn({ runs = [] }) {
  const [least, most] = [Math.min(...runs), Math.max(...runs)];
  return most > 1 && ` (${least < most ? `${number(least, 1)} to ` : ""}${count(most, "run")})`;
}

const escaped = (text) => text.replaceAll(/[&<>%]/g, (symbol) => `&#${symbol.charCodeAt(0)};`);

function traces({ label, colour, x, sizes, dashed, band: { mean, low, high } }) {
  const edge = { x, mode: "lines", line: { width: 0 }, hoverinfo: "skip" };
  const band =
    low && !sizes
      ? [
          { ...edge, y: low },
          { ...edge, y: high, fill: "tonexty", fillcolor: `${colour}30` },
        ]
      : [];
  const hovertemplate = `%{y:.4~g} at %{x:,}<br>${escaped(label)}<extra></extra>`;
  const line = { color: colour, width: 2, dash: dashed ? "dash" : "solid" };
  const marker = { color: colour, size: sizes ?? 5, opacity: 1, line: { width: 0 } };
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

  element = h("figure", this.#canvas, this.#legend);

  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.#signal = signal;
    signal.addEventListener("abort", () => window.Plotly?.purge(this.#canvas));
  }

  /**
   * @param {Line[]} lines
   * @param {Object} axes the labels, limits and reference lines, as the API gives them
   */
  async show(lines, axes) {
    const { x_label: x, y_label: y, log, ymin, ymax, optimum, baseline } = axes;
    const Plotly = await plotly();
    this.#signal.throwIfAborted();
    const known = Object.entries({ optimum, random: baseline }).filter(([, level]) =>
      Number.isFinite(level),
    );
    const across = { xref: "paper", x0: 0, x1: 1 };
    this.#levels = known.map(([name, level]) =>
      rule(LEVELS[name], { ...across, y0: level, y1: level }),
    );
    const limits = [ymin, ymax];
    const scale = log
      ? { type: "log", dtick: 1, range: limits.map(Math.log10) }
      : { range: limits, autorange: ymin === undefined && !axes.y_names };
    const layout = {
      xaxis: {
        ...axis(x),
        showgrid: false,
        exponentformat: "SI",
        type: axes.x_log ? "log" : "linear",
        ...named(axes.x_names),
      },
      yaxis: { ...axis(y), ...scale, ...named(axes.y_names) },
      shapes: [...this.#levels, ...this.#marked],
      font: { family: getComputedStyle(document.body).fontFamily, size: 12 },
      margin: { l: 50, r: 10, t: 8, b: 40 },
      paper_bgcolor: "transparent",
      plot_bgcolor: "transparent",
      showlegend: false,
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // Keep touch for scrolling.
      uirevision: `${x} ${y}`,
    };
    this.#canvas.ariaLabel = `A chart of ${y}, by ${x}`;
    fill(
      this.#legend,
      lines.map(({ label, colour, dashed, band }) =>
        h("span", swatch(colour, dashed), label, runsIn(band)),
      ),
      known.map(([name, level]) =>
        h("span", h(`i.sample-line.${name}`), `${name} ${number(level)}`),
      ),
      lines.some(({ band }) => band.low) &&
        h("span", `${lines[0].sizes ? "Bars" : "Bands"} are 95% intervals.`),
    );
    await Plotly.react(this.#canvas, lines.flatMap(traces), layout, OPTIONS);
  }

  /** @param {number} x where to draw an upright line */
  mark(x) {
    this.#marked = [rule("solid", { x0: x, x1: x, yref: "paper", y0: 0, y1: 1 })];
    if (this.#canvas.data)
      window.Plotly.relayout(this.#canvas, { shapes: [...this.#levels, ...this.#marked] });
  }
}
