// Playing a world by hand, with each request and its response on screen.

import { get, nullIf, post } from "../base/api.js";
import { button, fill, h } from "../base/dom.js";
import { oneAtATime, refreshAll } from "../base/pace.js";
import { store, stored } from "../base/person.js";
import { go } from "../base/router.js";
import { number } from "../base/words.js";
import { arrowOf } from "../board/board.js";
import { playCalls } from "../data/calls.js";
import { allLayouts, layoutOf } from "../data/catalogue.js";
import { field, layoutSelect } from "../forms/fields.js";
import { recentCard } from "../parts/lists.js";
import { card, heading, workspace } from "../parts/page.js";
import { sessionPanels } from "../parts/session.js";

// In the order of a pad of three rows and three columns.
const ARROWS = {
  up_left: "↖",
  up: "↑",
  up_right: "↗",
  left: "←",
  stay: "•",
  right: "→",
  down_left: "↙",
  down: "↓",
  down_right: "↘",
};
const CHECK_MS = 10_000;

/** The browser stores the page's session for each layout, with its episode's seed and moves. */
const storageKey = (layoutId) => `play ${layoutId}`;

/** The page never takes over a session that a program may be driving. */
async function ownSession(layout, signal) {
  const id = stored(storageKey(layout.id))?.id;
  const earlier = id && (await get(`/sessions/${id}`, signal).catch(nullIf("not_found")));
  return earlier || post("/sessions", { layout: layout.id, name: "Played by hand" });
}

/**
 * @param {import("../base/router.js").Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export async function play(visit) {
  const { signal } = visit;
  const layoutId = encodeURIComponent(visit.params.layout ?? "bootcamp-lava-5x5");
  const [layout, layouts] = await Promise.all([layoutOf(layoutId, signal), allLayouts(signal)]);
  const session = await ownSession(layout, signal);
  const [path, key] = [`/sessions/${session.id}`, storageKey(layout.id)];
  const episode = () => stored(key) ?? { seed: 0, moves: [] };
  const panels = sessionPanels(visit, layout, session, () => playCalls(session, episode()));
  const [exchange, news] = [h("div.exchange"), h("p.news", { role: "status" })];
  const [inTurn, keys] = [new Queue(), pad(layout, (action) => move(action))];
  let ended = session.reset_required;

  const refresh = oneAtATime(async () => {
    panels.show(await get(path, signal));
    panels.showCurve();
  });

  async function send(verb, body, changes) {
    const response = await post(`${path}/${verb}`, body, signal);
    store(key, { ...episode(), ...changes, id: session.id });
    ended = Boolean(response.terminated || response.truncated);
    showAvailable(response.info.action_mask);
    fill(exchange, exchangeOf(`${path}/${verb}`, body, response));
    fill(news, newsOf(response));
    refresh();
  }

  function showAvailable(mask) {
    for (const each of keys.querySelectorAll("button")) {
      const action = layout.action_names.indexOf(each.ariaLabel);
      each.ariaDisabled = String(!ended && Boolean(mask) && !mask[action]);
    }
  }

  /** With a seed, the copied calls meet the same slips as this episode. */
  function reset() {
    const seed = Math.floor(Math.random() * 1e6);
    return send("reset", { seed }, { seed, moves: [] });
  }

  function step(action) {
    if (ended) return reset();
    return send("step", { action }, { moves: [...episode().moves, action] }).catch((error) => {
      if (error.code === "not_found") refreshAll();
      if (error.code !== "reset_required") throw error;
      return reset(); // The server has restarted, or the session was idle for hours.
    });
  }

  const move = (action) => inTurn.add(() => step(action));

  function onKey(event) {
    const action = layout.grid && arrowOf(event);
    if (!layout.action_names.includes(action) || event.target.matches("input, select, pre")) return;
    event.preventDefault();
    // Every press counts. A held key does not run ahead of the server, or into the next episode.
    if (!event.repeat || !(ended || inTurn.waiting)) move(action);
  }

  if (ended) {
    await reset();
  } else {
    fill(exchange, h("p.note", "The request for your next move will appear here."));
  }
  await refresh();
  addEventListener("keydown", onKey, { signal });
  visit.poll(() => refresh().then(() => CHECK_MS));

  const chooser = layoutSelect(layouts, layout.id, {
    onchange: () => go("play", null, { layout: chooser.value }),
  });
  const newEpisode = button("New episode", () => inTurn.add(reset));
  const controls = h("div.spread", keys, news, newEpisode);
  return workspace(
    heading(
      "Play",
      "Move with the arrow keys or the buttons. Each move is one request to the API.",
    ),
    [card(null, panels.figure, controls, panels.totals), panels.curves, panels.extras],
    [
      h("section.card.early", field("layout", "World", chooser)),
      card("The last request", exchange),
      recentCard(visit, "sessions", {
        title: "Follow a program",
        empty: "A session that your program starts is listed here, so that you can watch it live.",
        skips: ({ id, layout }) => id === stored(storageKey(layout))?.id,
      }),
    ],
  );
}

/** Runs work in the order given. After a failure, the work that was waiting is not done. */
class Queue {
  #last = null;
  waiting = 0;

  async add(work) {
    const turn = this.waiting++ ? this.#last.then(work) : work();
    this.#last = turn;
    await turn.finally(() => this.waiting--);
  }
}

function pad({ grid, action_names }, move) {
  const key = (action, label) =>
    h("button", { onclick: () => move(action), "aria-label": action }, label);
  if (!grid)
    return h(
      "div.row",
      action_names.map((action) => key(action, action)),
    );
  const keys = Object.entries(ARROWS).map(([action, arrow]) =>
    action_names.includes(action) ? key(action, arrow) : h("span"),
  );
  return h("div.pad", keys);
}

function newsOf({ reward, terminated, truncated }) {
  if (reward === undefined) return "A new episode.";
  const ending = [terminated && "terminated", truncated && "truncated"].filter(Boolean);
  const flags = ending.map((flag) => h("span.flag", flag));
  return [h("b", `Reward ${number(reward)}`), flags, flags.length > 0 && "Move to start again."];
}

function exchangeOf(path, body, response) {
  const lines = Object.entries(response).map(
    ([name, value]) => `  "${name}": ${JSON.stringify(value)}`,
  );
  return [
    h("pre", h("b", "POST"), ` /v1${path}\n${JSON.stringify(body)}`),
    h("pre", `{\n${lines.join(",\n")}\n}`),
  ];
}
