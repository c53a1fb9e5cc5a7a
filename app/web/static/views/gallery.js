// The gallery of worlds.

import { galleryCalls } from "../data/calls.js";
import { allLayouts, layoutOf } from "../data/catalogue.js";
import { fill, h } from "../base/dom.js";
import { me } from "../base/person.js";
import { address } from "../base/router.js";
import { sizeOf, titleOf } from "../base/words.js";
import { Board } from "../board/board.js";
import { importer } from "../editor/importer.js";
import { heading } from "../parts/page.js";
import { takeaway } from "../parts/takeaway.js";

const NO_GRID = "A table, with no grid";
const BLANK = {
  name: "My world",
  grid: [".......G", "........", "........", "........", "........", "S......."],
};

/**
 * @param {import("../base/router.js").Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export async function gallery(visit) {
  const { signal } = visit;
  const layouts = await allLayouts(signal);
  const pictures = lazyPictures(signal);

  function entry(layout) {
    const about = h(
      "div",
      h("h3", titleOf(layout)),
      h("small", sizeOf(layout)),
      h("p", layout.description),
    );
    return h("a.card.world", { href: address("worlds", layout.id) }, pictures(layout), about);
  }

  function group(title, belongs) {
    const own = layouts.filter(belongs);
    return (
      own.length > 0 && h("section", h("h2.group-title", title), h("div.gallery", own.map(entry)))
    );
  }

  const blank = address("worlds", "trap-4x3", { edits: JSON.stringify(BLANK), brush: "#" });
  const extras = takeaway(visit, () => ({ calls: { "These worlds": galleryCalls() } }));
  return h(
    "div.stack",
    heading(
      "Worlds",
      "Open one to see its optimal policy and paint on it, or drop a map file anywhere here.",
      importer(signal),
      h("a.button.primary", { href: blank }, "New world"),
    ),
    group("Yours", ({ owner }) => owner === me.id),
    !me.teacher && group("From your teacher", ({ owner }) => owner !== null && owner !== me.id),
    group("Built in", ({ owner }) => owner === null),
    me.teacher && group("From your students", ({ owner }) => owner !== null && owner !== me.id),
    extras.element,
  );
}

/** The list has no grids, so each is fetched when its frame scrolls into view. */
function lazyPictures(signal) {
  const watcher = new IntersectionObserver(
    (entries) => {
      for (const { target } of entries.filter(({ isIntersecting }) => isIntersecting)) {
        watcher.unobserve(target);
        layoutOf(target.dataset.id, signal).then((layout) =>
          fill(target, layout.grid ? new Board(layout).element : NO_GRID),
        );
      }
    },
    { rootMargin: "300px" },
  );
  signal.addEventListener("abort", () => watcher.disconnect());

  return ({ id, width }) => {
    const frame = h("div.picture", { "data-id": id }, !width && NO_GRID);
    if (width) watcher.observe(frame);
    return frame;
  };
}
