// The table of a sweep's summaries. Its ticks choose which variants are drawn.

import { button, fill, h } from "../base/dom.js";
import { address } from "../base/router.js";
import { count, number, percent } from "../base/words.js";
import { card } from "./page.js";
import { swatch } from "./plot.js";
import { liveTable } from "./table.js";

const MOST_DRAWN_UNASKED = 24;
const SAMPLE = 8; // Of a larger sweep, this many variants are drawn at first.

/** @typedef {{variant: number, label: string, href: string, summary: Object | null, style?: Object}} Row */

/**
 * @param {Row} row
 * @returns {HTMLElement}
 */
export const variantLink = ({ href, style, label }) =>
  h("a.variant", { href }, style && swatch(style), label);

/** A sample is spread over the whole sweep, because its first variants may share an algorithm. */
function usualTicks(total) {
  if (total <= MOST_DRAWN_UNASKED) return [...Array(total).keys()];
  return Array.from({ length: SAMPLE }, (_, i) => Math.round((i * (total - 1)) / (SAMPLE - 1)));
}

/**
 * @param {import("../base/router.js").Visit} visit the ticks are kept in its address
 * @param {Object} job
 * @param {Object[]} statistics the job's
 * @param {() => void} onTick
 * @returns {{element: HTMLElement, show: (job: Object) => void, ticked: () => Row[],
 *   showStyles: (styles: Map<number, Object>) => void}} `ticked` is in the order of ticking
 */
export function summariesCard(visit, job, statistics, onTick) {
  const total = job.variants.length;
  const asked = visit.params.lines?.match(/\d+|none/g)?.map(Number);
  let ticks = [...new Set(asked?.filter((variant) => variant < total) ?? usualTicks(total))];
  let styles = new Map();

  const rowOf = (variant) => ({
    ...job.variants[variant],
    id: variant,
    variant,
    href: address("train", job.id, { variant }),
    style: styles.get(variant),
  });

  function tick(variants) {
    ticks = variants;
    visit.remember({ lines: ticks.join("-") || "none" });
    show(job);
    onTick();
  }

  function name(row) {
    const { variant, label } = row;
    const others = () => ticks.filter((each) => each !== variant);
    const box = h("input", {
      type: "checkbox",
      checked: ticks.includes(variant),
      "aria-label": `Draw ${label}`,
      onchange: () => tick(box.checked ? [...others(), variant] : others()),
    });
    return h("div.ticked", box, variantLink(row));
  }

  const table = liveTable(
    [
      { name: "variant", title: "Variant", cell: name, value: ({ variant }) => variant },
      runsColumn(job.spec.runs),
      ...statistics.map(statisticColumn),
    ],
    visit,
  );
  const drawn = h("span.note", { role: "status" });

  function show(latest) {
    job = latest;
    table.show([...job.variants.keys()].map(rowOf));
    fill(drawn, `${number(ticks.length, 1)} of ${count(total, "variant")} drawn`);
  }

  function showStyles(latest) {
    styles = latest;
    show(job);
  }

  const all = button("All", () => tick([...job.variants.keys()]), ".quiet");
  const none = button("None", () => tick([]), ".quiet");
  const meanings = statistics.map(({ title, description }) =>
    h("p.note", h("b", `${title}. `), description),
  );
  const element = card(
    null,
    h("div.spread", h("h2", "Summaries"), h("div.row", drawn, all, none)),
    table.element,
    job.spec.runs > 1 &&
      h("p.note", "Each number is a mean over the finished runs, with its 95% interval."),
    h("details", h("summary", "What the columns mean"), meanings),
  );
  return { element, show, showStyles, ticked: () => ticks.map(rowOf) };
}

function statisticColumn({ name, title, description: hint, is_share }) {
  const write = is_share ? percent : number;

  function cell({ summary }) {
    const { mean, low, high, runs } = summary?.[name] ?? {};
    return [
      write(mean, 3),
      low !== high && h("small", `${write(low, 3)} to ${write(high, 3)}`),
      runs < summary?.runs && h("small", `of ${count(runs, "run")}`),
    ];
  }

  return { name, title, hint, cell, value: ({ summary }) => summary?.[name]?.mean, numeric: true };
}

function runsColumn(planned) {
  function cell({ summary }) {
    const [runs, isPlanner] = [summary?.runs ?? 0, Number.isFinite(summary?.iterations)];
    return [
      number(runs, 1),
      !isPlanner && runs < planned && h("small", `of ${number(planned, 1)}`),
      summary?.diverged_runs > 0 && h("small", `${number(summary.diverged_runs, 1)} diverged`),
    ];
  }

  return { title: "Runs", hint: "The runs that have finished.", cell, numeric: true };
}
