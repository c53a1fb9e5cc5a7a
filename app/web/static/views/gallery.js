// The gallery of worlds.

import { nullIf } from "../base/api.js";
import { galleryCalls } from "../data/calls.js";
import { SMALL_CELLS, allLayouts, layoutOf } from "../data/catalogue.js";
import { fill, h } from "../base/dom.js";
import { me } from "../base/person.js";
import { address } from "../base/router.js";
import { sizeOf, titleOf } from "../base/words.js";
import { worldPicture } from "../board/picture.js";
import { importer } from "../editor/importer.js";
import { heading } from "../parts/page.js";
import { takeaway } from "../parts/takeaway.js";

const NOT_DRAWN = "A large table";
const REFRESH_MS = 10_000;

/**
 * @param {import("../base/router.js").Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export async function gallery(visit) {
  const { signal } = visit;
  let layouts = await allLayouts(signal);
  const groups = h("div.stack");
  const pictures = lazyPictures(signal);

  function entry(layout) {
    const about = h(
      "div",
      h("h3", titleOf(layout)),
      h(
        "small",
        sizeOf(layout),
        me.lab &&
          me.teacher &&
          layout.owner === me.id &&
          (layout.shared ? " · shared" : " · private"),
      ),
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

  function show() {
    const isOthers = ({ owner }) => owner !== null && owner !== me.id;
    const isStudents = (layout) => me.staff && isOthers(layout) && layout.owner !== "teacher";
    fill(
      groups,
      group("Yours", ({ owner }) => owner === me.id),
      !me.teacher && group("From your teacher", (each) => isOthers(each) && !isStudents(each)),
      group("Built in", ({ owner }) => owner === null),
      me.staff && group("From your students", isStudents),
    );
  }

  show();
  visit.poll(async () => {
    const before = JSON.stringify(layouts);
    layouts = await allLayouts(signal);
    if (JSON.stringify(layouts) !== before) show();
    return REFRESH_MS;
  });
  const blank = address("worlds", "new", { brush: "#" });
  const extras = takeaway(visit, () => ({ calls: { "These worlds": galleryCalls() } }));
  return h(
    "div.stack",
    heading(
      "Worlds",
      "Open one to see its optimal policy and paint on it, or drop a map or a CSV of transitions anywhere here.",
      importer(signal),
      h("a.button", { href: address("worlds", "new-family") }, "New family"),
      h("a.button.primary", { href: blank }, "New world"),
    ),
    groups,
    extras.element,
  );
}

/** A table's cells say little without their axes, so those are named. */
function thumbnail(layout) {
  const { rows, columns } = layout.state_map;
  const axes = rows && rows.name !== "row" && `${rows.name} × ${columns.name}`;
  const caption = layout.family ? "family" : axes;
  return [worldPicture(layout, { rulers: false }), caption && h("span.flag", caption)];
}

/** The list has no grids, so each is fetched when its frame scrolls into view. */
function lazyPictures(signal) {
  const watcher = new IntersectionObserver(
    (entries) => {
      for (const { target } of entries.filter(({ isIntersecting }) => isIntersecting)) {
        watcher.unobserve(target);
        layoutOf(target.dataset.id, signal).then(
          (layout) => fill(target, thumbnail(layout)),
          nullIf("not_found"),
        );
      }
    },
    { rootMargin: "300px" },
  );
  signal.addEventListener("abort", () => watcher.disconnect());

  const frames = new Map(); // A picture never changes, so it is kept when the list is drawn again.
  return ({ id, width, n_states }) => {
    if (!frames.has(id)) {
      const isDrawn = Boolean(width) || n_states <= SMALL_CELLS;
      frames.set(id, h("div.picture", { "data-id": id }, !isDrawn && NOT_DRAWN));
      if (isDrawn) watcher.observe(frames.get(id));
    }
    return frames.get(id);
  };
}
