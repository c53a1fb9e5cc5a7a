// Drawing what a board is made of: a grid's tiles, rewards and wind, or a table's states.

import { svg } from "../base/dom.js";
import { number } from "../base/words.js";
import { UNIT, centre, css, patches, placed, span, stamps, statesByCell } from "./cells.js";

// Each kind has a shape as well as a colour, for those who cannot tell the colours apart.
const COLOURS = {
  wall: [86, 95, 113, 1],
  goal: [242, 182, 54, 1],
  trap: [205, 78, 52, 1],
  cliff: [124, 62, 72, 1],
};
const SHAPES = {
  goal: "m0-31 6.5 14.5 15.5 1.5-11.5 10.5 3.3 15.5-13.8-8-13.8 8 3.3-15.5-11.5-10.5 15.5-1.5z",
  trap: "m-13-22 26 26m0-26-26 26",
  cliff: "m-15-24 15 11 15-11m-30 16 15 11 15-11",
  start: "m-48-42q0-6 6-6h84q6 0 6 6v84q0 6-6 6h-84q-6 0-6-6z m19 3c-9-4-13 5-4 6s5 10-5 6",
  teleport: "m-40 0a40 40 0 1 0 80 0a40 40 0 1 0-80 0",
  paying: "m-31-45 14 14-14 14-14-14z",
};
const MOST_LINED = 48;
const MOST_LABELLED = 20;
const MOST_MARKERS = 20;
const LONGEST_NAME = 10;
const GAP = [0, 0, 0, 1]; // The style sheet gives it the colour of the card.

/**
 * @param {Object} layout
 * @returns {number} the height of the strip below the grid that shows the wind
 */
export function windStrip(layout) {
  return layout.wind?.some(Boolean) && span(layout) <= MOST_LINED ? 0.4 * UNIT : 0;
}

/**
 * @param {Object} layout with `grid` and `tiles`, or with `cells`
 * @returns {SVGElement[]}
 */
export function terrain(layout) {
  if (layout.cells) return tableTerrain(layout);
  const symbols = [...layout.grid.join("")];
  const tiles = symbols.map((symbol) => layout.tiles[symbol]);
  const ground = patches(layout, (state) => COLOURS[tiles[state].kind]);
  ground.querySelector(`[fill="${css(COLOURS.wall)}"]`)?.classList.add("walls"); // For the themes.
  const where = (test) =>
    tiles.reduce((found, tile, s) => (test(tile) && found.push(s), found), []);
  if (span(layout) > MOST_LINED) return [ground, markers(layout, where)];

  const shapes = Object.entries(SHAPES).map(([kind, shape]) =>
    stamps(
      `.tile.${kind}`,
      layout,
      where((tile) => shapeOf(tile) === kind),
      () => shape,
    ),
  );
  const paying =
    span(layout) <= MOST_LABELLED ? where(({ reward }) => Number.isFinite(reward)) : [];
  const rewards = paying.map((state) => rewardLabel(layout, state, tiles[state]));
  const leaps = where(({ to }) => Array.isArray(to)).map((state) =>
    leap(layout, state, tiles[state].to),
  );
  return [ground, lines(layout), shapes, leaps, rewards, wind(layout)];
}

function tableTerrain(layout) {
  const { height, width, start, goals, state_names } = layout;
  const stateIn = statesByCell(layout);
  const gaps = patches({ height, width }, (cell) =>
    stateIn(cell) === undefined ? GAP : undefined,
  );
  gaps.classList.add("gaps");
  const isGoal = new Set(goals);
  const ground = [gaps, patches(layout, (state) => (isGoal.has(state) ? COLOURS.goal : undefined))];
  if (span(layout) > MOST_LINED) return ground;
  const states = placed(layout, [...start.keys()]);
  const starts = states.filter((state) => start[state] > 0);
  const fits =
    span(layout) <= MOST_LABELLED && state_names?.every((name) => name.length <= LONGEST_NAME);
  const names = (fits ? states : []).map((state) => {
    const [x, y] = centre(layout, state);
    return svg("text.reward.corner", { x: x + 44, y: y - 36 }, state_names[state]);
  });
  return [
    ground,
    lines(layout),
    stamps(".tile.goal", layout, goals ?? [], () => SHAPES.goal),
    starts.length <= MOST_MARKERS && stamps(".tile.start", layout, starts, () => SHAPES.start),
    names,
  ];
}

const shapeOf = ({ kind, reward }) =>
  kind === "floor" && Number.isFinite(reward) ? "paying" : kind;

function lines({ height, width }) {
  const across = Array.from({ length: height }, (_, row) => `M0 ${row * UNIT}h${width * UNIT}`);
  const down = Array.from({ length: width }, (_, column) => `M${column * UNIT} 0v${height * UNIT}`);
  return svg("path.lines", { d: [...across.slice(1), ...down.slice(1)].join("") });
}

function rewardLabel(layout, state, { kind, reward }) {
  const [x, y] = centre(layout, state);
  const at = COLOURS[kind] ? { x, y: y + 28 } : { x: x + 44, y: y - 36 };
  const classes = COLOURS[kind] ? `.on-${kind}` : ".corner";
  return svg(`text.reward${classes}`, at, `${reward > 0 ? "+" : ""}${number(reward, 3)}`);
}

function leap(layout, state, [row, column]) {
  const [[x, y], [toX, toY]] = [centre(layout, state), centre(layout, row * layout.width + column)];
  const bend = [(x + toX) / 2 + (toY - y) / 5, (y + toY) / 2 + (x - toX) / 5];
  return svg("path.leap", { d: `M${x} ${y}Q${bend} ${toX} ${toY}` });
}

function wind(layout) {
  if (!windStrip(layout)) return null;
  return layout.wind.map((push, column) => {
    const at = { x: (column + 0.5) * UNIT, y: (layout.height + 0.22) * UNIT };
    return push ? svg("text.wind", at, `${push > 0 ? "↑" : "↓"} ${Math.abs(push)}`) : null;
  });
}

/** Discs on the starts and goals, where a cell alone would be too small to find. */
function markers(layout, where) {
  return ["start", "goal"].map((kind) => {
    const states = where((tile) => tile.kind === kind);
    return (states.length > MOST_MARKERS ? [] : states).map((state) => {
      const [cx, cy] = centre(layout, state);
      return svg(`circle.marker.${kind}`, { cx, cy, r: 1.6 * span(layout) });
    });
  });
}
