// Lines with bands, drawn by plotly.js. It reads labels as markup, so no user's text is given to it.

import { fill, h } from "../base/dom.js";
import { number } from "../base/words.js";

/**
 * @typedef {Object} Line
 * @property {string} label
 * @property {string} colour
 * @property {number[]} x
 * @property {{mean: number[], low: number[] | null, high: number[] | null}} band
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

const GREY = "#8a909c";
const LEVELS = { optimum: "dash", random: "dot" };
const EARLY_SHARE = 0.5; // Of a curve: the part that may run off the scale.
const OPTIONS = {
  displayModeBar: false,
  showSendToCloud: false,
  showTips: false,
  responsive: true,
};

let loading = null;

function plotly() {
  loading ??= new Promise((resolve, reject) => {
    const onload = () => resolve(window.Plotly);
    function onerror() {
      loading = null;
      reject(new Error("The charts' script did not load."));
    }
    document.head.append(h("script", { src: "/static/plotly.js", onload, onerror }));
  });
  return loading;
}

/**
 * @param {string} colour
 * @returns {HTMLElement} a sample of a line, for a key
 */
export function swatch(colour) {
  const sample = h("i.sample-line");
  sample.style.color = colour;
  return sample;
}

/** A vertical range that the huge losses of early episodes do not stretch. */
function tellingRange(lines, { optimum, random }) {
  const later = lines.flatMap(({ band: { mean } }) =>
    mean.slice(Math.floor(EARLY_SHARE * mean.length)),
  );
  const core = [...later, optimum].filter(Number.isFinite);
  const [least, most] = [Math.min(...core), Math.max(...core)];
  const reach = 2 * Math.max(most - least, Math.abs(least), Math.abs(most)) || Infinity;
  const all = [...core, ...lines.flatMap(({ band }) => [band.mean, band.low, band.high].flat())];
  if (Math.abs(random - least) < reach || Math.abs(random - most) < reach) all.push(random);
  const known = all.filter(Number.isFinite);
  const low = Math.max(least - reach, Math.min(...known));
  const high = Math.min(most + reach, Math.max(...known));
  const margin = 0.06 * (high - low) || 0.5;
  return [low - margin, high + margin];
}

function traces({ label, colour, x, band: { mean, low, high } }) {
  const edge = { x, mode: "lines", line: { width: 0 }, hoverinfo: "skip" };
  const band = low
    ? [
        { ...edge, y: low },
        { ...edge, y: high, fill: "tonexty", fillcolor: `${colour}30` },
      ]
    : [];
  const hovertemplate = `%{y:.4~g} at %{x:,}<br>${label}<extra></extra>`;
  const mode = x.length > 1 ? "lines" : "markers";
  return [...band, { x, y: mean, mode, line: { color: colour, width: 2 }, hovertemplate }];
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
  #canvas = h("div.plot", { role: "img" });
  #key = h("figcaption.key");
  #levels = [];
  #marked = [];
  #signal;

  element = h("figure", this.#canvas, this.#key);

  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.#signal = signal;
    signal.addEventListener("abort", () => window.Plotly?.purge(this.#canvas));
  }

  /**
   * @param {Line[]} lines
   * @param {{x: string, y: string, log: boolean, levels: {optimum?: number, random?: number}}} axes
   */
  async show(lines, { x, y, log, levels }) {
    const Plotly = await plotly();
    this.#signal.throwIfAborted();
    const known = Object.entries(levels).filter(([, level]) => Number.isFinite(level));
    const across = { xref: "paper", x0: 0, x1: 1 };
    this.#levels = known.map(([name, level]) =>
      rule(LEVELS[name], { ...across, y0: level, y1: level }),
    );
    const scale = log ? { type: "log" } : lines.length && { range: tellingRange(lines, levels) };
    const layout = {
      xaxis: { ...axis(x), showgrid: false, exponentformat: "SI" },
      yaxis: { ...axis(y), ...scale },
      shapes: [...this.#levels, ...this.#marked],
      font: { family: getComputedStyle(document.body).fontFamily, size: 12 },
      margin: { l: 50, r: 10, t: 8, b: 40 },
      paper_bgcolor: "transparent",
      plot_bgcolor: "transparent",
      showlegend: false,
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // A finger scrolls.
      uirevision: y,
    };
    this.#canvas.ariaLabel = `A chart of ${y}, by ${x}`;
    fill(
      this.#key,
      lines.map(({ label, colour }) => h("span", swatch(colour), label)),
      known.map(([name, level]) =>
        h("span", h(`i.sample-line.${name}`), `${name} ${number(level)}`),
      ),
      lines.some(({ band }) => band.low) && h("span", "Bands are 95% intervals."),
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
