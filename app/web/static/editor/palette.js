// The brushes: one for each of a draft's tiles, with the chosen one's reward and destination.

import { fill, h } from "../base/dom.js";
import { Board } from "../board/board.js";
import { field, input, typed } from "../parts/fields.js";
import { switcher } from "../parts/page.js";

const NO_BRUSH = "look"; // No symbol is this long.

function sample(symbol, { kind, reward }) {
  const paying = kind === "floor" && reward !== null;
  const tiles = { [symbol]: { kind, reward: paying ? reward : null } };
  const { element } = new Board({ height: 1, width: 1, grid: [symbol], tiles });
  element.ariaHidden = "true";
  return [element, paying ? "reward" : kind];
}

/**
 * @param {import("./draft.js").Draft} draft
 * @param {(change: () => void) => void} edit makes a change to the draft
 * @param {Board} board where the brushes paint
 * @returns {{element: HTMLElement, brush: () => string | null, refresh: () => void}}
 */
export function palette(draft, edit, board) {
  const settings = h("div.fields");
  let brush = matchMedia("(pointer: coarse)").matches ? NO_BRUSH : "#"; // A finger scrolls, too.

  function tileField(name, label, shown, placeholder, read) {
    const oninput = ({ target }) =>
      edit(() => draft.setTile(brush, { [name]: read(target.value) }));
    return field(`tiles.${brush}.${name}`, label, input(shown, { oninput, placeholder }));
  }

  function tileFields({ kind, reward, to }) {
    const label = ["Reward of ", h("code", brush)];
    const [amount, cell] = [(text) => typed(text) ?? null, (text) => text.split(",").map(typed)];
    return [
      kind !== "wall" && tileField("reward", label, reward, "as a step", amount),
      kind === "teleport" && tileField("to", "Leads to", to?.join(", "), "row, column", cell),
    ];
  }

  function refresh() {
    board.element.classList.toggle("paintable", brush !== NO_BRUSH);
    fill(settings, brush !== NO_BRUSH && tileFields(draft.fields.tiles[brush]));
  }

  const choices = { [NO_BRUSH]: [h("i.lens"), "look"] };
  for (const [symbol, tile] of Object.entries(draft.fields.tiles))
    choices[symbol] = sample(symbol, tile);
  const brushes = switcher("Brush", choices, brush, (symbol) => {
    brush = symbol;
    refresh();
  });
  brushes.className = "brushes";
  refresh();
  const element = h("div.stack.tight", brushes, settings);
  return { element, brush: () => (brush === NO_BRUSH ? null : brush), refresh };
}
