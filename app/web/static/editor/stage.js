// Where a world's solution is shown, with its transitions, its files and, for a family, its number.

import { compute, get, query } from "../base/api.js";
import { button, fill, h } from "../base/dom.js";
import { exactFrame, policyFigure } from "../board/policy.js";
import { draftCalls, solutionCalls } from "../data/calls.js";
import { layoutOf } from "../data/catalogue.js";
import { field, input } from "../forms/fields.js";
import { card, notes } from "../parts/page.js";
import { download, takeaway } from "../parts/takeaway.js";
import { inspector } from "./inspector.js";

const PICTURES = ["png", "svg"];

/**
 * @typedef {Object} Solved
 * @property {Object} layout
 * @property {Object} solution
 * @property {import("./inspector.js").StateReader} readState
 * @property {() => import("../parts/takeaway.js").Offer} offer
 */

export class Stage {
  #visit;
  #stored;
  #inspector = inspector();
  #verdict = h("div");
  #offer = () => ({});
  #extras;

  /** Called when another world of a family is chosen. */
  onLeaf = () => {};

  /**
   * @param {import("../base/router.js").Visit} visit
   * @param {Object} layout the stored one
   */
  constructor(visit, layout) {
    [this.#visit, this.#stored] = [visit, layout];
    this.figure = policyFigure(layout, visit.signal);
    this.figure.keepIn(visit);
    this.figure.point(this.#inspector.point);
    this.#inspector.setWorld(layout, null);
    this.#offer = () => this.#storedOffer(layout);
    this.#extras = takeaway(visit, () => this.#offer());
    const verdict = h("div.verdict", h("div.errors"), this.#verdict);
    const solved = h("div.stack.tight", this.#inspector.headline, this.figure.element, verdict);
    const leaves = layout.family && leafing(visit, () => this.onLeaf());
    this.elements = [
      card(null, leaves, h("div.beside", solved, this.#inspector.element)),
      this.#extras.element,
    ];
  }

  /** @returns {string | null} the number of the family's world that is on screen */
  get world() {
    return this.#stored.family ? (this.#visit.params.world ?? "0") : null;
  }

  /** @param {Solved} solved */
  show({ layout, solution, readState, offer }) {
    this.figure.show({ ...exactFrame(solution, "Optimal value"), layout });
    this.#inspector.setWorld(layout, readState);
    fill(this.#verdict, solution.summary && h("p", solution.summary), notes(solution.notes));
    this.#setOffer(offer);
  }

  /** @param {Object} [layout] the world to leave on screen */
  clear(layout = this.figure.layout()) {
    this.figure.clear(layout);
    this.#inspector.setWorld(layout, null);
    fill(this.#verdict);
    this.#setOffer(() => ({}));
  }

  /** Show the stored world without its solution. */
  async showUnsolved() {
    const layout = await this.#storedWorld();
    this.clear(layout);
    this.#setOffer(() => this.#storedOffer(layout));
  }

  /** @returns {Promise<Solved>} */
  async solveStored() {
    const [path, which] = [`/layouts/${this.#stored.id}`, query({ world: this.world })];
    const read = (part) => get(`${path}/${part}${which}`, this.#visit.signal);
    const [layout, solution] = await Promise.all([this.#storedWorld(), read("solution")]);
    const readState = (state) => read(`states/${state}`);
    return { layout, solution, readState, offer: () => this.#storedOffer(layout) };
  }

  /**
   * @param {Object} spec
   * @returns {Promise<Solved>}
   */
  async solveDraft(spec) {
    const { world } = this;
    const read = (part) =>
      compute(`/layouts/preview${part}${query({ world })}`, spec, this.#visit.signal);
    const solution = await read("");
    const layout = await read("/layout");
    const file = new Blob([JSON.stringify(spec, null, 2)], { type: "application/json" });
    const offer = () => ({
      calls: { "Solve it": draftCalls(spec, layout.world) },
      downloads: [{ title: "World with its rules", files: { json: file } }],
    });
    return { layout, solution, readState: (state) => read(`/states/${state}`), offer };
  }

  #storedWorld() {
    const [layout, { world }] = [this.#stored, this];
    const isKnown = world === null || world === String(layout.world);
    return isKnown ? layout : layoutOf(layout.id, this.#visit.signal, world);
  }

  #storedOffer({ id, grid, family, world }) {
    const [path, panel] = [`/layouts/${id}`, this.figure.panel()];
    return {
      calls: { "Solve it": solutionCalls(id, world) },
      downloads: [
        family && { title: "Family with its rules", files: { json: `${path}/spec` } },
        { title: "World with its rules", files: { json: `${path}/spec${query({ world })}` } },
        grid && download("Map without rules", `${path}/render`, [...PICTURES, "txt"], { world }),
        download("Optimal policy", `${path}/solution`, [...PICTURES, "csv"], { world, panel }),
        download("Transitions", `${path}/mdp`, ["csv"], { world }),
      ],
    };
  }

  #setOffer(offer) {
    this.#offer = offer;
    this.#extras.refresh();
  }

  /** @param {boolean} isPainting */
  setPainting(isPainting) {
    this.figure.setPainting(isPainting);
    this.#extras.refresh();
  }
}

/** The box and the buttons that choose a family's world. Its number may be too large for a float. */
function leafing(visit, onLeaf) {
  const box = input(visit.params.world ?? "0", { inputmode: "numeric", oninput: choose });
  const [previous, next] = [-1n, 1n].map((step) =>
    button(step < 0 ? "‹ Previous" : "Next ›", () => {
      const number = BigInt(visit.params.world ?? 0) + step;
      box.value = String(number < 0 ? 0 : number);
      choose();
    }),
  );

  function choose() {
    const isNumber = /^\d{1,19}$/.test(box.value.trim());
    box.setCustomValidity(isNumber || !box.value ? "" : "Give a whole number, from 0.");
    if (!box.reportValidity() || !isNumber) return;
    visit.remember({ world: String(BigInt(box.value)) });
    onLeaf();
  }

  return h("div.row.leaves", previous, field("world", "World number", box), next);
}
