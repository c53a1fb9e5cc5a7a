// Views at hash addresses, such as #/train/ID?at=20, and the end of a view's work when it is left.

import { Problem, query } from "./api.js";
import { fill, h } from "./dom.js";

/**
 * @typedef {Object} Visit
 * @property {string} id what follows the view's name, ready to be put in an API path
 * @property {Object<string, string>} params
 * @property {AbortSignal} signal aborted when the view is left
 * @property {(changes: Object) => void} remember keep settings in the address; null removes one
 */

const SETTLE_MS = 150; // Safari refuses a page that rewrites its address many times a second.

/**
 * @param {string} view
 * @param {string} [id]
 * @param {Object} [params]
 * @returns {string} a view's address
 */
export const address = (view, id, params = {}) => `#/${view}${id ? `/${id}` : ""}${query(params)}`;

/** @param {Parameters<address>} place */
export function go(...place) {
  location.hash = address(...place);
}

/** @returns {Visit & {name: string}} */
function visitHere(signal) {
  const hash = location.hash.replace(/^#\/?/, "");
  const [, name, rest, search] = hash.match(/^([^/?]*)\/?([^?]*)\??(.*)$/);
  const id = encodeURIComponent(rest);
  const params = Object.fromEntries(new URLSearchParams(search));
  let written = location.hash;
  let timer;

  function write() {
    if (signal.aborted || location.hash !== written) return;
    history.replaceState(null, "", address(name, id, params));
    written = location.hash;
  }

  function remember(changes) {
    Object.assign(params, changes);
    clearTimeout(timer);
    timer = setTimeout(write, SETTLE_MS);
  }

  return { name, id, params, signal, remember };
}

function failure(detail) {
  const back = h("a.button", { href: "#/" }, "Back to the start");
  return h("section.card.lone", h("h1", "Nothing to show here"), h("p.fault", detail), back);
}

/**
 * Show the view that the address names, now and whenever it changes.
 * @param {Object<string, (visit: Visit) => Promise<Node>>} views
 */
export function route(views) {
  const main = document.querySelector("main");
  let leaving = new AbortController();

  async function show() {
    leaving.abort();
    leaving = new AbortController();
    const visit = visitHere(leaving.signal);
    for (const link of document.querySelectorAll("nav a")) {
      link.ariaCurrent = link.hash === address(visit.name) ? "page" : null;
    }
    main.inert = true;
    const content = Object.hasOwn(views, visit.name)
      ? await views[visit.name](visit).catch(explain)
      : failure("The page has no view at this address.");
    if (visit.signal.aborted) return;
    main.inert = false;
    fill(main, content);
    document.title = `${main.querySelector("h1").textContent} · gridlab`;
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  }

  function explain(error) {
    if (error.code === "token_required") throw error;
    const damaged = `This address may be damaged or cut short. (${error.message})`;
    return failure(error instanceof Problem ? error.message : damaged);
  }

  addEventListener("hashchange", show);
  show();
}
