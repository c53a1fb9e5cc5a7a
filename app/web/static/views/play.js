// Playing a world by hand, with each request and its response on screen.

import { get, nullIf, post, query } from "../base/api.js";
import { button, fill, h } from "../base/dom.js";
import { oneAtATime, refreshAll } from "../base/pace.js";
import { store, stored } from "../base/person.js";
import { address, go } from "../base/router.js";
import { number } from "../base/words.js";
import { arrowOf } from "../board/board.js";
import { PAD, glyphOf, hasMoves } from "../board/cells.js";
import { positionsOf } from "../board/panel.js";
import { playCalls } from "../data/calls.js";
import { allLayouts, exitsOf, layoutOf } from "../data/catalogue.js";
import { field, layoutSelect } from "../forms/fields.js";
import { recentCard } from "../parts/lists.js";
import { card, heading, workspace } from "../parts/page.js";
import { sessionPanels } from "../parts/session.js";
import { download } from "../parts/takeaway.js";

// The keys around the arrows of a numeric keypad.
const OTHER_KEYS = {
  Home: "up_left",
  PageUp: "up_right",
  End: "down_left",
  PageDown: "down_right",
  Clear: "stay",
  ".": "stay",
};
const CHECK_MS = 10_000;
const RESULT_MS = 700; // An episode's result stays for this long, whatever is pressed.

/** The browser stores the page's session for each layout, with its episode's seed, moves and mask. */
const storageKey = (layoutId, world) => `play ${layoutId}${world ? ` ${world}` : ""}`;

/** The page never takes over a session that a program may be driving. */
async function ownSession(layout, signal) {
  const id = stored(storageKey(layout.id, layout.world))?.id;
  const earlier = id && (await get(`/sessions/${id}`, signal).catch(nullIf("not_found")));
  const world = layout.world ?? undefined;
  return earlier || post("/sessions", { layout: layout.id, world, name: "Played by hand" });
}

/**
 * @param {import("../base/router.js").Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export async function play(visit) {
  const { signal } = visit;
  const layoutId = encodeURIComponent(visit.params.layout ?? "bootcamp-lava-5x5");
  const [layout, layouts] = await Promise.all([
    layoutOf(layoutId, signal, visit.params.world),
    allLayouts(signal),
  ]);
  const session = await ownSession(layout, signal);
  const [path, key] = [`/sessions/${session.id}`, storageKey(layout.id, layout.world)];
  const episode = () => stored(key) ?? { seed: 0, moves: [] };
  const which = { world: layout.world };
  let [solution, latest] = [null, session];
  const hintFiles = () =>
    visit.params.policy &&
    download("Optimal policy", `/layouts/${layout.id}/solution`, ["png", "svg"], {
      ...which,
      panel: positionsOf(layout, latest.path.at(-1) ?? 0).join(",") || null,
    });
  const panels = sessionPanels(visit, layout, session, () => [
    { calls: { "This episode": playCalls(session, episode()) }, downloads: [hintFiles()] },
  ]);
  const [exchange, news] = [h("div.exchange"), h("p.news", { role: "status" })];
  const [inTurn, keys] = [new Queue(), pad(layout, (action) => move(action))];
  const [exits, isBandit] = [exitsOf(layout), layout.arrangement.form === "arms"];
  let [ended, answeredAt] = [session.reset_required, -Infinity];
  const isAvailable = (action) =>
    ended || episode().mask?.[layout.action_names.indexOf(action)] !== 0;

  const refresh = oneAtATime(async () => {
    if (visit.params.policy)
      solution ??= await get(`/layouts/${layout.id}/solution${query(which)}`, signal);
    latest = await get(path, signal);
    await panels.show(latest, visit.params.policy && solution);
    panels.showCurve();
  });

  async function send(verb, body, changes) {
    const response = await post(`${path}/${verb}`, body, signal);
    store(key, { ...episode(), ...changes, id: session.id, mask: response.info.action_mask });
    ended = Boolean(response.terminated || response.truncated);
    answeredAt = performance.now();
    showAvailable();
    fill(exchange, exchangeOf(`${path}/${verb}`, body, response));
    const isExit = exits.has(response.observation % (layout.height * layout.width));
    fill(news, newsOf(response, isBandit && body.action), !ended && isExit && " Any move exits.");
    refresh();
  }

  function showAvailable() {
    for (const each of keys.querySelectorAll("button"))
      each.ariaDisabled = String(!isAvailable(each.ariaLabel));
  }

  /** With a seed, the copied calls meet the same slips as this episode. */
  function reset() {
    const seed = Math.floor(Math.random() * 1e6);
    return send("reset", { seed }, { seed, moves: [] });
  }

  async function step(action, pressedAt) {
    if (ended && isBandit) await reset(); // Each pull is an episode, so one press does both.
    if (ended) return pressedAt > answeredAt + RESULT_MS ? reset() : null;
    if (!isAvailable(action)) return fill(news, `“${action}” is not available here.`);
    return send("step", { action }, { moves: [...episode().moves, action] }).catch((error) => {
      if (error.code === "not_found") refreshAll();
      if (error.code !== "reset_required") throw error;
      return reset(); // The server has restarted, or the session was idle for hours.
    });
  }

  const move = (action, pressedAt = performance.now()) => inTurn.add(() => step(action, pressedAt));

  function onKey(event) {
    const isPlain = !(event.altKey || event.ctrlKey || event.metaKey);
    const action = hasMoves(layout) && isPlain && (arrowOf(event) ?? OTHER_KEYS[event.key]);
    if (
      !layout.action_names.includes(action) ||
      event.target.matches("input:not([type=checkbox]), select, pre")
    )
      return;
    event.preventDefault();
    // Every press counts. A held key does not run ahead of the server, or into the next episode.
    if (!event.repeat || !(ended || inTurn.waiting)) move(action);
  }

  if (ended) {
    await reset();
  } else {
    showAvailable();
    fill(exchange, h("p.note", "The request for your next move will appear here."));
  }
  await refresh();
  addEventListener("keydown", onKey, { signal });
  visit.poll(() => refresh().then(() => CHECK_MS));

  const chooser = layoutSelect(layouts, layout.id, {
    onchange: () => go("play", null, { layout: chooser.value }),
  });
  const newEpisode = button("New episode", () => inTurn.add(reset));
  const hint = h("input", {
    type: "checkbox",
    checked: Boolean(visit.params.policy),
    onchange() {
      visit.remember({ policy: hint.checked ? "optimal" : null });
      refresh();
    },
  });
  const options = h("div.spread", h("label.chip", hint, "Optimal policy"), newEpisode);
  const controls = h("div.spread", keys, news, options);
  const next = layout.family && { layout: layout.id, world: String(BigInt(layout.world) + 1n) };
  const family =
    next &&
    h(
      "p.note",
      `This is world ${layout.world} of the family. `,
      h("a", { href: address("play", null, next) }, "Play the next"),
    );
  return workspace(
    heading(
      "Play",
      "Move with the arrow keys or the buttons. Each move is one request to the API.",
    ),
    [card(null, panels.figure, controls, panels.totals), panels.curves, panels.extras],
    [
      h("section.card.early", field("layout", "World", chooser), family),
      card("The last request", exchange),
      recentCard(visit, "sessions", {
        title: "Follow a program",
        empty: "A session that your program starts is listed here, so that you can watch it live.",
        skips: ({ id, layout, world }) => id === stored(storageKey(layout, world))?.id,
      }),
    ],
  );
}

/** Runs work in the order given. After a failure, the work that was waiting is not done. */
class Queue {
  #last = null;
  waiting = 0;

  async add(work) {
    const turn = this.waiting++ ? this.#last.then(work) : Promise.resolve(work());
    this.#last = turn;
    await turn.finally(() => this.waiting--);
  }
}

function pad(layout, move) {
  const { action_names } = layout;
  const key = (action, label) =>
    h("button", { onclick: () => move(action), "aria-label": action }, label);
  if (!hasMoves(layout))
    return h(
      "div.row",
      action_names.map((action) => key(action, action)),
    );
  const keys = PAD.map((action) =>
    action_names.includes(action) ? key(action, glyphOf(action)) : h("span"),
  );
  return h("div.pad", keys);
}

function newsOf({ reward, terminated, truncated }, arm) {
  if (reward === undefined) return "A new episode.";
  if (arm) return h("b", `Arm ${arm} paid ${number(reward)}`);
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
