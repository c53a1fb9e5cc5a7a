// Saying whose a job or a session is, where it is not the viewer's own.

import { h } from "../base/dom.js";
import { me } from "../base/person.js";
import { address } from "../base/router.js";
import { studentNames } from "../data/catalogue.js";

/**
 * @param {{owner: string}} record
 * @param {"jobs" | "sessions"} kind
 * @param {AbortSignal} signal
 * @returns {Promise<import("../base/dom.js").Child>} the words that begin a view's subtitle
 */
export async function whose({ owner }, kind, signal) {
  if (owner === me.id) return null;
  const href = address("library", null, { kind, student: owner });
  return ["The work of ", h("a", { href }, (await studentNames(signal)).get(owner)), " · "];
}
