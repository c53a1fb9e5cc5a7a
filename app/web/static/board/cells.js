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

/** @typedef {[number, number, number, number]} Colour red, green and blue to 255, and opacity */

/**
 * @param {Colour} colour
 * @returns {string}
 */
export const css = (colour) => `rgba(${colour.join(",")})`;

/**
 * @param {{width: number}} layout
 * @param {number} state
 * @returns {[number, number]}
 */
export function centre({ width }, state) {
  return [((state % width) + 0.5) * UNIT, (Math.floor(state / width) + 0.5) * UNIT];
}

/**
 * @param {{height: number, width: number}} layout
 * @returns {number} the grid's size in cells, as if it had the shape of a wide screen
 */
export const span = ({ height, width }) => Math.max(width, 1.3 * height);

/**
 * One shape, repeated at the centres of some cells, as a single element.
 * @param {string} classes such as ".arrow"
 * @param {Object} layout
 * @param {number[]} states
 * @param {(state: number) => string} shape path data in relative commands
 * @returns {SVGElement}
 */
export function stamps(classes, layout, states, shape) {
  return svg(`path${classes}`, {
    d: states.map((s) => `M${centre(layout, s)}${shape(s)}`).join(""),
  });
}

/**
 * Colour cells: with a path for each colour or, on a huge grid, with one image.
 * @param {{height: number, width: number}} layout
 * @param {(state: number) => Colour | undefined} colourOf equal colours must be the same array
 * @returns {SVGElement}
 */
export function patches(layout, colourOf) {
  return (layout.height * layout.width > SMALL_CELLS ? image : runs)(layout, colourOf);
}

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
  for (let state = 0; state < height * width; state++) {
    const colour = colourOf(state);
    if (!colour) continue;
    for (let channel = 0; channel < 3; channel++) data[4 * state + channel] = colour[channel];
    data[4 * state + 3] = 255 * colour[3];
  }
  const canvas = h("canvas", { width, height });
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  return svg("image", { href: canvas.toDataURL(), width: width * UNIT, height: height * UNIT });
}
