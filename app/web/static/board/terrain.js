// Drawing what a board is made of: a grid's tiles, rewards and wind, or a table's states.

import { svg } from "../base/dom.js";
import { number } from "../base/words.js";
import { UNIT, centre, css, patches, span, stamps } from "./cells.js";

// Each kind has a shape as well as a colour, for those who cannot tell the colours apart.
const COLOURS = {
  wall: [86, 95, 113, 1],
  goal: [242, 182, 54, 1],
  trap: [205, 78, 52, 1],
  cliff: [124, 62, 72, 1],
  door: [150, 104, 52, 1],
};
const SHAPES = {
  goal: "m0-31 6.5 14.5 15.5 1.5-11.5 10.5 3.3 15.5-13.8-8-13.8 8 3.3-15.5-11.5-10.5 15.5-1.5z",
  trap: "m-13-22 26 26m0-26-26 26",
  cliff: "m-15-24 15 11 15-11m-30 16 15 11 15-11",
  start: "m-48-42q0-6 6-6h84q6 0 6 6v84q0 6-6 6h-84q-6 0-6-6z m19 3c-9-4-13 5-4 6s5 10-5 6",
  teleport: "m-40 0a40 40 0 1 0 80 0a40 40 0 1 0-80 0",
  paying: "m-31-45 14 14-14 14-14-14z",
  key: "m-8 0a12 12 0 1 0-24 0a12 12 0 1 0 24 0h40v14m-13-14v11",
  coin: "m-24 0a24 24 0 1 0 48 0a24 24 0 1 0-48 0m24-11v22",
  door: "m-5-2a12 12 0 1 1 10 0l6 24h-22z",
  opened: "m-44 48v-92h88v92",
};
const MOST_LINED = 48;
const MOST_LABELLED = 20;
const MOST_MARKERS = 20;
const LONGEST_NAME = 12;
const GAP = [0, 0, 0, 1]; // The style sheet gives it the colour of the card.

/**
 * @param {Object} layout
 * @returns {number} the height of the strip below the grid that shows the wind
 */
export function windStrip(layout) {
  return layout.wind?.some(Boolean) && span(layout) <= MOST_LINED ? 0.4 * UNIT : 0;
}

/**
 * @param {import("./panel.js").Panel} panel
 * @returns {SVGElement[]}
 */
export function terrain(panel) {
  const { layout } = panel;
  if (!layout.grid) return tableTerrain(panel);
  const tiles = tilesOf(panel);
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

/**
 * @param {import("./panel.js").Panel} panel of a grid
 * @returns {Object[]} each cell's tile. An item that is held has left floor, and opened its doors
 */
export function tilesOf({ layout, held }) {
  const symbols = [...layout.grid.join("")];
  const isOpen = ({ kind, key }) => kind === "door" && held.some(({ symbol }) => symbol === key);
  const entries = Object.entries(layout.tiles).map(([symbol, tile]) => [
    symbol,
    isOpen(tile) ? { ...tile, kind: "opened" } : tile,
  ]);
  const bySymbol = new Map(entries);
  const tiles = symbols.map((symbol) => bySymbol.get(symbol));
  // In a draft, the cell may have been painted over since its item was listed.
  for (const { cell, symbol } of held)
    if (symbols[cell] === symbol) tiles[cell] = { kind: "floor" };
  return tiles;
}

function tableTerrain(panel) {
  const { start, goals, state_names, arrangement } = panel.layout;
  const gaps = patches(panel, (cell) => (panel.stateIn(cell) === undefined ? GAP : undefined));
  gaps.classList.add("gaps");
  // These lists are about the table's own states, which a horizon repeats.
  const [own, goalStates] = [(cell) => panel.stateIn(cell) % start.length, new Set(goals)];
  const isGoal = (cell) => goalStates.has(own(cell));
  const ground = [gaps, patches(panel, (cell) => (isGoal(cell) ? COLOURS.goal : undefined))];
  if (span(panel) > MOST_LINED) return ground;
  const cells = [...Array(panel.height * panel.width).keys()];
  const starts = [...start.keys()].filter((state) => start[state] > 0);
  const isNamed = arrangement.names_in_cells && span(panel) <= MOST_LABELLED;
  const names = (isNamed ? cells : []).map((cell) => {
    const [[x, y], name] = [centre(panel, cell), state_names[own(cell)] ?? ""];
    const short = name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name;
    return svg("text.reward.corner", { x: x + 44, y: y - 36 }, short);
  });
  return [
    ground,
    lines(panel),
    stamps(".tile.goal", panel, cells.filter(isGoal), () => SHAPES.goal),
    starts.length <= MOST_MARKERS &&
      stamps(".tile.start", panel, panel.cellsOf(starts), () => SHAPES.start),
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

/** Discs on the starts, goals and items, where a cell alone would be too small to find. */
function markers(layout, where) {
  return ["start", "goal", "key", "coin"].map((kind) => {
    const states = where((tile) => tile.kind === kind);
    return (states.length > MOST_MARKERS ? [] : states).map((state) => {
      const [cx, cy] = centre(layout, state);
      return svg(`circle.marker.${kind}`, { cx, cy, r: 1.6 * span(layout) });
    });
  });
}
