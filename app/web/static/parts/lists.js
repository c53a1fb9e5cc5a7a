// Lists of jobs, sessions and worlds that keep themselves up to date.

import { get, query } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { me } from "../base/person.js";
import { address } from "../base/router.js";
import { count, sizeOf, titleOf, when } from "../base/words.js";
import { allLayouts, studentNames } from "../data/catalogue.js";
import { isActive, viewOf } from "../data/jobs.js";
import { deleteJob, deleteLayout, deleteSession } from "../data/records.js";
import { card } from "./page.js";

const [ACTIVE_MS, QUIET_MS] = [1500, 10_000];
const MOST_RECENT = 6;

function describeSession(session, { worldOf }) {
  return {
    href: !session.num_envs && address("sessions", session.id),
    name: session.name,
    title: session.name ?? "Unnamed session",
    details: [
      session.layout ? worldOf(session.layout) : "an assignment",
      count(session.episodes, "episode"),
    ],
  };
}

/** Each kind of record that can be listed. The library has a tab for each. */
export const KINDS = {
  jobs: {
    title: "Jobs",
    path: "/jobs",
    remove: deleteJob,
    describe: ({ id, spec, title, status }, { worldOf }) => ({
      href: address(viewOf(spec), id),
      name: spec.name,
      title: spec.name ?? title,
      details: [spec.name && title, worldOf(spec.layout)],
      status,
    }),
  },
  sessions: {
    title: "Sessions",
    path: "/sessions",
    remove: deleteSession,
    describe: describeSession,
  },
  vectors: {
    title: "Vector sessions",
    path: "/vector-sessions",
    remove: deleteSession,
    describe: describeSession,
  },
  worlds: {
    title: "Worlds",
    path: "/layouts",
    remove: deleteLayout,
    describe: (layout) => ({
      href: address("worlds", layout.id),
      name: layout.name,
      title: titleOf(layout),
      details: [sizeOf(layout)],
    }),
  },
};

/**
 * Read one page of a list now, and again whenever it may have changed.
 * @param {import("../base/router.js").Visit} visit
 * @param {Object} kind one of `KINDS`
 * @param {() => Object} filters the list's query
 * @param {(entries: Object[], nextCursor: string | null) => void} show
 */
export function followList(visit, kind, filters, show) {
  const { signal } = visit;
  let [layouts, names] = [new Map(), new Map()];
  const worldOf = (id) => titleOf(layouts.get(id) ?? {});

  visit.poll(async () => {
    const asked = query(filters());
    const { items, next_cursor } = await get(`${kind.path}${asked}`, signal);
    const used = items.flatMap((item) => (item.spec ?? item).layout ?? []);
    if (used.some((id) => !layouts.has(id)))
      layouts = new Map((await allLayouts(signal)).map((layout) => [layout.id, layout]));
    if (items.some(({ owner }) => owner && owner !== me.id && !names.has(owner)))
      names = await studentNames(signal);
    if (asked !== query(filters())) return 0;
    const entries = items.map((record) => {
      const { details, ...entry } = kind.describe(record, { worldOf });
      const all = [names.get(record.owner), ...details, when(record.created_at)];
      return { ...entry, id: record.id, record, details: all.filter(Boolean).join(" · ") };
    });
    show(entries, next_cursor);
    return items.some(isActive) ? ACTIVE_MS : QUIET_MS;
  });
}

/**
 * @param {{status?: string}} entry
 * @returns {HTMLElement | undefined}
 */
export const statusOf = ({ status }) =>
  status && h("span.status", { "data-status": status }, status);

/**
 * A card with the newest few records, and a link to all of them.
 * @param {import("../base/router.js").Visit} visit
 * @param {keyof KINDS} kind
 * @param {{title: string, empty: string, skips?: (record: Object) => boolean}} options
 * @returns {HTMLElement}
 */
export function recentCard(visit, kind, { title, empty, skips }) {
  const content = h("div");
  const item = (entry) =>
    h(
      "li",
      h(
        "a",
        { href: entry.href },
        h("b", entry.title),
        h("small", entry.details),
        entry.status !== "succeeded" && statusOf(entry),
      ),
    );

  function show(entries) {
    const shown = entries.filter(({ record }) => !skips?.(record)).slice(0, MOST_RECENT);
    const latest = shown.length ? h("ul.links", shown.map(item)) : h("p.note", empty);
    if (!latest.isEqualNode(content.firstChild)) fill(content, latest);
  }

  followList(visit, KINDS[kind], () => ({ limit: skips ? 100 : MOST_RECENT }), show);
  const all = h("a", { href: address("library", null, { kind }) }, `All ${kind}`);
  return card(null, h("div.spread", h("h2", title), all), content);
}
