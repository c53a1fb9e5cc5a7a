// The brushes: one for each of a draft's tiles, with the chosen one's reward and destination.

import { fill, h } from "../base/dom.js";
import { Board } from "../board/board.js";
import { field, input, typed } from "../parts/fields.js";
import { switcher } from "../parts/page.js";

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
 * @returns {{element: HTMLElement, brush: () => string, refresh: () => void}}
 */
export function palette(draft, edit) {
  const settings = h("div.fields");
  let brush = "#";

  function tileField(name, label, shown, placeholder, read) {
    const oninput = ({ target }) => edit(() => draft.setTile(brush, { [name]: read(target.value) }));
    return field(`tiles.${brush}.${name}`, label, input(shown, { oninput, placeholder }));
  }

  function refresh() {
    const { kind, reward, to } = draft.fields.tiles[brush];
    fill(
      settings,
      kind !== "wall" &&
        tileField("reward", ["Reward of ", h("code", brush)], reward, "as a step", (text) => typed(text) ?? null),
      kind === "teleport" &&
        tileField("to", "Leads to", to?.join(", "), "row, column", (text) => text.split(",").map(typed)),
    );
  }

  const choices = Object.entries(draft.fields.tiles).map(([symbol, tile]) => [symbol, sample(symbol, tile)]);
  const brushes = switcher("Brush", Object.fromEntries(choices), brush, (symbol) => {
    brush = symbol;
    refresh();
  });
  brushes.className = "brushes";
  refresh();
  return { element: h("div.stack.tight", brushes, settings), brush: () => brush, refresh };
}
