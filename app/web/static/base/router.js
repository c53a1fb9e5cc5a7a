// Views at hash addresses, such as #/train/ID?at=20. A view's work ends when the view is left.

import { Problem, query } from "./api.js";
import { fill, h } from "./dom.js";
import { showAlert } from "./notices.js";
import { poll } from "./pace.js";
import { me } from "./person.js";
import { capitalised } from "./words.js";

/**
 * @typedef {Object} Visit one entry of the browser's history, while its view is shown
 * @property {string} id what follows the view's name, ready to be put in an API path
 * @property {Object<string, string>} params the choices in the address
 * @property {(changes: Object) => void} remember puts choices in the address; null removes one
 * @property {(listener: () => void) => void} onRemember
 * @property {Object} kept what `keep` was given, also before a reload or a Back
 * @property {(changes: Object) => void} keep keeps unsaved work for this person, out of the address
 * @property {(work: () => Promise<number | null>) => void} poll keeps something up to date. If it
 *   turns out to have been deleted, a message takes the place of the view
 * @property {(work: () => Promise<void>) => Promise<void>} endWith stops the view's requests, and
 *   then does some work, such as deleting what it shows. If the work fails, the view is shown again
 * @property {AbortSignal} signal aborted when the view is left
 */

const WRITE_MS = 300; // Safari limits how often a page may rewrite its history.
const RETRY_MS = 5000;

/** Writes the current visit's pending changes to its history entry. */
let flush = () => {};

/**
 * @param {string} view
 * @param {string} [id]
 * @param {Object} [params]
 * @returns {string} a view's address
 */
export const address = (view, id, params = {}) => `#/${view}${id ? `/${id}` : ""}${query(params)}`;

/** @param {Parameters<address>} place */
export function go(...place) {
  flush();
  location.hash = address(...place);
}

/**
 * Go somewhere in place of the current view, so that Back skips it.
 * @param {Parameters<address>} place
 */
export const goInstead = (...place) => location.replace(address(...place));

/**
 * Make Back lead somewhere else than the current view. Call `go` straight afterwards.
 * @param {Parameters<address>} place
 */
export function leaveBehind(...place) {
  history.replaceState({ person: me.id, kept: {} }, "", address(...place));
}

/** One failed request must not end the updates, or the view would silently go out of date. */
function pollDespiteFailures(work, signal, onGone) {
  let failed = false;
  return poll(async () => {
    try {
      const ms = await work();
      if (failed) showAlert(null);
      failed = false;
      return ms;
    } catch (error) {
      if (!(error instanceof Problem) || signal.aborted) throw error;
      if (error.code === "not_found") onGone();
      else showAlert(error);
      failed = true;
      return RETRY_MS;
    }
  }, signal);
}

/** @returns {Visit & {name: string}} */
function currentVisit(signal, onGone, endWith) {
  // Each history entry records whose it is. Somebody else's leads to the first screen.
  if (history.state && history.state.person !== me.id) history.replaceState(null, "", "#/");
  const hash = location.hash.replace(/^#\/?/, "");
  const [, name, rest, search] = hash.match(/^([^/?]*)\/?([^?]*)\??(.*)$/);
  const params = Object.fromEntries(new URLSearchParams(search));
  const [kept, listeners] = [history.state?.kept ?? {}, []];
  let written = location.hash;
  let timer = null;

  function write() {
    clearTimeout(timer);
    timer = null;
    if (signal.aborted || location.hash !== written) return;
    history.replaceState({ person: me?.id, kept }, "", address(name, rest, params));
    written = location.hash;
  }

  function change(target, changes) {
    Object.assign(target, changes);
    timer ??= setTimeout(write, WRITE_MS);
  }

  flush = () => timer !== null && write();
  write();
  addEventListener("popstate", write, { signal }); // A link to the same address empties the entry.
  return {
    name,
    id: encodeURIComponent(rest),
    params,
    kept,
    signal,
    endWith,
    keep: (changes) => change(kept, changes),
    onRemember: (listener) => listeners.push(listener),
    remember(changes) {
      change(params, changes);
      for (const listener of listeners) listener();
    },
    poll: (work) => pollDespiteFailures(work, signal, onGone),
  };
}

function failure(detail) {
  const back = h("a.button", { href: "#/" }, "Back to the start");
  return h("section.card.lone", h("h1", "Nothing to show here"), h("p", capitalised(detail)), back);
}

function explain(error) {
  if (error.code === "not_found")
    return failure(
      "What this address names does not exist, or is not yours. It may be deleted or private.",
    );
  const damaged = `This address may be damaged or incomplete. (${error.message})`;
  return failure(error instanceof Problem ? error.message : damaged);
}

/**
 * Show the view that the address names, now and whenever the address changes.
 * @param {Object<string, (visit: Visit) => Promise<Node>>} views
 */
export function route(views) {
  const main = document.querySelector("main");
  let leaving = new AbortController();

  /** Titles stay in the browser's history, so in a lab they name nobody's work. */
  function showTitle() {
    document.title = me.lab ? "gridlab" : `${main.querySelector("h1").textContent} · gridlab`;
  }

  const renames = new MutationObserver(showTitle);

  function display(content) {
    main.inert = false;
    fill(main, content);
    showTitle();
    renames.disconnect();
    renames.observe(main.querySelector("h1"), { childList: true, subtree: true });
    scrollTo(0, 0);
    main.focus({ preventScroll: true });
  }

  function onGone() {
    leaving.abort();
    display(failure(`This has been deleted${me.lab && !me.teacher ? ", or made private" : ""}.`));
  }

  async function endWith(work) {
    const ended = leaving;
    ended.abort();
    main.inert = true;
    try {
      await work();
    } catch (error) {
      if (leaving === ended) show();
      throw error;
    }
  }

  async function show() {
    leaving.abort();
    leaving = new AbortController();
    const visit = currentVisit(leaving.signal, onGone, endWith);
    for (const link of document.querySelectorAll("nav a")) {
      link.ariaCurrent = link.hash === address(visit.name) ? "page" : null;
    }
    main.inert = true;
    const content = Object.hasOwn(views, visit.name)
      ? await views[visit.name](visit).catch(explain)
      : failure("The page has no view at this address.");
    if (!visit.signal.aborted) display(content);
  }

  for (const type of ["click", "beforeunload"]) addEventListener(type, () => flush());
  addEventListener("hashchange", show);
  show();
}
