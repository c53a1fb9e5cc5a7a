// Where cells lie in a board's SVG, and colouring any number of them with few elements.

import { SMALL_CELLS } from "../data/catalogue.js";
import { h, svg } from "../base/dom.js";

/** A cell's side, in the SVG's units. */
export const UNIT = 100;

/** Each action's [x, y] on the screen. */
export const DIRECTIONS = {
  up: [0, -1],
  down: [0, 1],
  left: [-1, 0],
  right: [1, 0],
  up_left: [-1, -1],
  up_right: [1, -1],
  down_left: [-1, 1],
  down_right: [1, 1],
  stay: [0, 0],
};

/**
 * @param {string} move
 * @returns {string} its arrow as a character
 */
export function glyphOf(move) {
  const [dx, dy] = DIRECTIONS[move];
  return ["↖↑↗", "←•→", "↙↓↘"][dy + 1][dx + 1];
}

/** The moves in the order of a pad of three rows and three columns. */
export const PAD = Object.keys(DIRECTIONS).sort(
  (a, b) => DIRECTIONS[a][1] - DIRECTIONS[b][1] || DIRECTIONS[a][0] - DIRECTIONS[b][0],
);

/** @typedef {[number, number, number, number]} Colour red, green and blue to 255, and opacity */

/**
 * @param {Colour} colour
 * @returns {string}
 */
export const css = (colour) => `rgba(${colour.join(",")})`;

/**
 * @param {Object} layout
 * @returns {boolean} whether each action is drawn as an arrow
 */
export const hasMoves = ({ arrangement }) => arrangement.action_marks === null;

/**
 * @param {Object} one a layout
 * @param {Object} other
 * @returns {boolean} whether a policy of one can be drawn on the other
 */
export const sameShape = (one, other) =>
  ["height", "width", "action_names"].every((name) => String(one[name]) === String(other[name]));

/**
 * @param {{width: number}} panel
 * @param {number} cell counting row by row
 * @returns {[number, number]}
 */
export const centre = ({ width }, cell) => [
  ((cell % width) + 0.5) * UNIT,
  (Math.floor(cell / width) + 0.5) * UNIT,
];

/**
 * @param {{height: number, width: number}} panel
 * @returns {number} its size in cells, as if it had the shape of a wide screen
 */
export const span = ({ height, width }) => Math.max(width, 1.3 * height);

/**
 * One shape, repeated at the centres of some cells, as a single element.
 * @param {string} classes such as ".arrow"
 * @param {{width: number}} panel
 * @param {number[]} cells
 * @param {(cell: number) => string} shape path data in relative commands
 * @returns {SVGElement}
 */
export function stamps(classes, panel, cells, shape) {
  const d = cells.map((cell) => `M${centre(panel, cell)}${shape(cell)}`).join("");
  return svg(`path${classes}`, { d });
}

/**
 * Colour cells: with a path for each colour or, on a huge grid, with one image.
 * @param {{height: number, width: number}} panel
 * @param {(cell: number) => Colour | undefined} colourOf equal colours must be the same array
 * @returns {SVGElement}
 */
export const patches = (panel, colourOf) =>
  (panel.height * panel.width > SMALL_CELLS ? image : runs)(panel, colourOf);

function runs({ height, width }, colourOf) {
  const outlines = new Map();
  for (let row = 0; row < height; row++) {
    for (let column = 0, length; column < width; column += length) {
      const first = row * width + column;
      const colour = colourOf(first);
      for (length = 1; column + length < width && colourOf(first + length) === colour;) length++;
      const run = `M${column} ${row}h${length}v1h-${length}z`;
      if (colour) outlines.set(colour, (outlines.get(colour) ?? "") + run);
    }
  }
  const paths = [...outlines].map(([colour, d]) => svg("path", { d, fill: css(colour) }));
  return svg("g.patches", { transform: `scale(${UNIT})` }, paths);
}

function image({ height, width }, colourOf) {
  const pixels = new ImageData(width, height);
  const { data } = pixels;
  for (let cell = 0; cell < height * width; cell++) {
    const colour = colourOf(cell);
    if (!colour) continue;
    for (let channel = 0; channel < 3; channel++) data[4 * cell + channel] = colour[channel];
    data[4 * cell + 3] = 255 * colour[3];
  }
  const canvas = h("canvas", { width, height });
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  return svg("image", { href: canvas.toDataURL(), width: width * UNIT, height: height * UNIT });
}
