// The brushes: one for each of a draft's tiles, with boxes for the chosen tile's reward and target.

import { fill, h } from "../base/dom.js";
import { number } from "../base/words.js";
import { Board } from "../board/board.js";
import { isValid } from "../forms/errors.js";
import { numberField, parsedField } from "../forms/fields.js";
import { Unreadable, readNumber } from "../forms/numbers.js";
import { switcher } from "../parts/page.js";

const NO_BRUSH = "look"; // A symbol is one character, so it cannot be this.

/** Several tiles can be of one kind, so each brush also shows its symbol and its reward. */
function brushLabel(symbol, { kind, reward }) {
  const { element } = new Board({
    height: 1,
    width: 1,
    grid: [symbol],
    tiles: { [symbol]: { kind, reward } },
  });
  element.ariaHidden = "true";
  const pays = Number.isFinite(reward);
  const amount = pays && ` ${reward > 0 ? "+" : ""}${number(reward, 3)}`;
  return [
    element,
    h("span", kind === "floor" && pays ? "reward" : kind),
    " ",
    h("small", h("code", symbol), amount),
  ];
}

function readCell(text) {
  const parts = text.match(/[^\s,()[\]]+/g) ?? [];
  if (parts.length !== 2) throw new Unreadable("Give a row and a column, such as 0, 3.");
  return parts.map((part) => readNumber(part, { type: "integer", minimum: 0 }));
}

/**
 * @param {import("../base/router.js").Visit} visit the chosen brush is kept in its address
 * @param {Object} options
 * @param {import("./draft.js").Draft} options.draft
 * @param {Object} options.schemas
 * @param {import("./stage.js").Stage} options.stage where the brushes paint
 * @param {ReturnType<import("./boxes.js").connector>} options.connect
 * @returns {{element: HTMLElement, brush: () => string | null, refresh: () => void,
 *   boxes: () => import("../forms/fields.js").Box[]}}
 */
export function palette(visit, { draft, schemas, stage, connect }) {
  const [brushes, settings] = [h("div"), h("div.fields")];
  const brush = () =>
    Object.hasOwn(draft.fields.tiles, visit.params.brush) ? visit.params.brush : null;
  let boxes = new Map(); // Those of every tile, by its symbol.
  const allBoxes = () => [...boxes.values()].flat();

  function tileBoxes(symbol) {
    const { kind, reward, to } = draft.fields.tiles[symbol];
    const label = ["Reward of ", h("code", symbol)];
    const change =
      (name) =>
      (value, { tiles }) => ({
        tiles: { ...tiles, [symbol]: { ...tiles[symbol], [name]: value ?? null } },
      });
    const amount = numberField(`tiles.${symbol}.reward`, label, schemas.tile.reward, {
      text: reward,
      placeholder: "as a step",
    });
    const target = parsedField(`tiles.${symbol}.to`, [h("code", symbol), " leads to"], readCell, {
      text: to?.join(", "),
      placeholder: "row, column",
    });
    return [
      kind !== "wall" && connect(amount, change("reward")),
      kind === "teleport" && connect(target, change("to")),
    ].filter(Boolean);
  }

  function showBrushes() {
    const tiles = Object.entries(draft.fields.tiles).map(([symbol, tile]) => [
      symbol,
      brushLabel(symbol, tile),
    ]);
    const choices = { [NO_BRUSH]: [h("i.lens"), h("span", "look")], ...Object.fromEntries(tiles) };
    const buttons = switcher("Brush", choices, brush() ?? NO_BRUSH, (symbol) => {
      visit.remember({ brush: symbol === NO_BRUSH ? null : symbol });
      showSettings();
    });
    buttons.className = "brushes";
    fill(brushes, buttons);
  }

  /** A box whose text is refused stays in sight, whichever brush is chosen. */
  function showSettings() {
    stage.setPainting(brush() !== null);
    for (const [symbol, own] of boxes)
      for (const box of own) box.element.hidden = symbol !== brush() && isValid(box);
    settings.hidden = allBoxes().every(({ element }) => element.hidden);
  }

  function refresh() {
    boxes = new Map(Object.keys(draft.fields.tiles).map((symbol) => [symbol, tileBoxes(symbol)]));
    fill(
      settings,
      allBoxes().map(({ element }) => element),
    );
    showBrushes();
    showSettings();
  }

  settings.addEventListener("input", showBrushes);
  return { element: h("div.stack.tight", brushes, settings), brush, refresh, boxes: allBoxes };
}
