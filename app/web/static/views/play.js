// Playing a world by hand, with each request and its answer in sight.

import { get, nullIf, post } from "../base/api.js";
import { playCalls } from "../base/calls.js";
import { allLayouts, layoutOf } from "../base/catalogue.js";
import { button, fill, h } from "../base/dom.js";
import { me, studentNames } from "../base/me.js";
import { address, go } from "../base/router.js";
import { count, number, titleOf, when } from "../base/words.js";
import { arrowOf } from "../board/board.js";
import { field, layoutSelect } from "../parts/fields.js";
import { card, heading, links, workspace } from "../parts/page.js";
import { sessionPanels } from "../parts/session.js";
import { takeaway } from "../parts/takeaway.js";

const ARROWS = { up: "↑", left: "←", down: "↓", right: "→" };
const MOST_WAITING = 3; // Moves behind a slow answer. A held key must not run on after its release.
const MOST_COPIED = 30;
const MOST_LISTED = 8;

const storageKey = (layoutId) => `session ${me.id} ${layoutId}`;

/** The page's own session for a layout. It never takes one that a program may be driving. */
async function ownSession(layout, signal) {
  const key = storageKey(layout.id);
  const id = localStorage.getItem(key);
  const kept = id && (await get(`/sessions/${id}`, signal).catch(nullIf("not_found")));
  const session = kept || (await post("/sessions", { layout: layout.id }));
  localStorage.setItem(key, session.id);
  return session;
}

/**
 * @param {import("../base/router.js").Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export async function play(visit) {
  const { signal } = visit;
  const layoutId = encodeURIComponent(visit.params.layout ?? "bootcamp-lava-5x5");
  const [layout, layouts] = await Promise.all([layoutOf(layoutId), allLayouts(signal)]);
  let session = await ownSession(layout, signal);
  const path = `/sessions/${session.id}`;
  const [panels, extras] = [sessionPanels(visit, layout, session), takeaway()];
  const [exchange, news] = [h("div.exchange"), h("p.news", { role: "status" })];
  let moves = [];

  function show() {
    panels.show(session);
    panels.showCurve(session);
    extras.show(
      playCalls(session, moves.length ? moves : [layout.action_names[0]]),
      panels.downloads,
    );
  }

  async function send(verb, body) {
    const answer = await post(`${path}/${verb}`, body, signal);
    session = await get(path, signal);
    fill(exchange, exchangeOf(`${path}/${verb}`, body, answer));
    fill(news, newsOf(answer));
    show();
  }

  function reset() {
    moves = [];
    return send("reset", {});
  }

  async function step(action) {
    if (session.reset_required) return reset();
    if (moves.length < MOST_COPIED) moves.push(action);
    return send("step", { action }).catch((error) => {
      if (error.code !== "reset_required") throw error;
      return reset(); // The server has restarted, or the session lay idle for hours.
    });
  }

  const inTurn = queue();
  const move = (action) => inTurn(() => step(action));

  function onKey(event) {
    const action = layout.grid && arrowOf(event);
    if (!action || event.target.matches("input, select, pre")) return;
    event.preventDefault();
    if (!(event.repeat && session.reset_required)) move(action);
  }

  addEventListener("keydown", onKey, { signal });
  if (session.reset_required) {
    await reset();
  } else {
    fill(exchange, h("p.note", "Your next move's request will show here."));
    show();
  }

  const chooser = layoutSelect(layouts, layout.id, {
    onchange: () => go("play", null, { layout: chooser.value }),
  });
  const controls = h(
    "div.spread",
    pad(layout, move),
    news,
    button("New episode", () => inTurn(reset)),
  );
  return workspace(
    heading(
      "Play",
      "Move with the arrow keys or the buttons. Each move is one request to the API.",
    ),
    [card(null, panels.figure, controls, panels.totals), panels.curves, extras.element],
    [
      h("section.card.early", field("layout", "World", chooser)),
      card("The last request", exchange),
      await others(layouts, signal),
    ],
  );
}

/** Runs work in the order given, and drops what comes while too much waits. */
function queue() {
  let last = Promise.resolve();
  let waiting = 0;
  return async (work) => {
    if (waiting > MOST_WAITING) return;
    waiting++;
    const turn = last.then(work);
    last = Promise.allSettled([turn]);
    await turn.finally(() => waiting--);
  };
}

function pad(layout, move) {
  const key = (action, label) =>
    h("button", { onclick: () => move(action), "aria-label": action }, label);
  if (!layout.grid)
    return h(
      "div.row",
      layout.action_names.map((action) => key(action, action)),
    );
  return h(
    "div.pad",
    Object.entries(ARROWS).map(([action, arrow]) => key(action, arrow)),
  );
}

function newsOf({ reward, terminated, truncated }) {
  if (reward === undefined) return "A new episode.";
  const ending = [terminated && "terminated", truncated && "truncated"].filter(Boolean);
  const flags = ending.map((flag) => h("span.flag", flag));
  return [h("b", `Reward ${number(reward)}`), flags, flags.length > 0 && "Move to start again."];
}

function exchangeOf(path, body, answer) {
  const lines = Object.entries(answer).map(
    ([name, value]) => `  "${name}": ${JSON.stringify(value)}`,
  );
  return [
    h("pre", h("b", "POST"), ` /v1${path}\n${JSON.stringify(body)}`),
    h("pre", `{\n${lines.join(",\n")}\n}`),
  ];
}

/** The other sessions, which programs may be driving. */
async function others(layouts, signal) {
  const [list, names] = [h("div"), await studentNames(signal)];

  async function refresh() {
    const { items } = await get("/sessions", signal);
    const driven = items.filter(
      ({ id, layout }) => id !== localStorage.getItem(storageKey(layout)),
    );
    const entries = driven.slice(0, MOST_LISTED).map((session) => ({
      href: address("sessions", session.id),
      title: titleOf(layouts.find(({ id }) => id === session.layout) ?? {}),
      details: [
        names.get(session.owner),
        count(session.episodes, "episode"),
        when(session.created_at),
      ],
    }));
    fill(
      list,
      entries.length
        ? links(entries)
        : h("p.note", "A session that your program starts is listed here, to watch live."),
    );
  }

  addEventListener("focus", refresh, { signal }); // The student is back from starting a program.
  await refresh();
  return card(
    null,
    h("div.spread", h("h2", "Follow a program"), button("Refresh", refresh, ".quiet")),
    list,
  );
}
