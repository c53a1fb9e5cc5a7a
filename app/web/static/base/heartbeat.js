// Asking the server regularly who this browser stands for. So even a view that makes no requests
// notices a lost server, a replaced token, and the end of the first compilation.

import { request } from "./api.js";
import { setServerState } from "./notices.js";
import { poll } from "./pace.js";
import { me, restart } from "./person.js";

const [SOON_MS, USUAL_MS] = [1500, 10_000];
const PATIENCE_MS = 10_000; // A server that is silent for this long counts as lost.

/** Whether the server refused a token. If not, the browser sent none: its cookie may have expired. */
export let tokenWasRefused = false;

/** @returns {Promise<Object | null | undefined>} null without a token, undefined on a failure */
async function askWho() {
  try {
    const person = await request("GET", "/me", { signal: AbortSignal.timeout(PATIENCE_MS) });
    setServerState(person.compiling ? "compiling" : "ready");
    return person;
  } catch (error) {
    if (error.name === "AbortError") throw error;
    if (error.code === "token_required") {
      tokenWasRefused = !error.hint; // The hint, which says how to get a token, is for strangers.
      return null;
    }
    if (error.code !== "busy") setServerState("lost");
    return undefined;
  }
}

/** @returns {Promise<Object | null>} the person, or null in a lab that has not been joined */
export async function identify() {
  let person;
  await poll(async () => ((person = await askWho()) === undefined ? SOON_MS : null));
  return person;
}

export function startHeartbeat() {
  poll(async () => {
    const person = await askWho();
    if (person && person.id !== me.id) restart();
    return person && !person.compiling ? USUAL_MS : SOON_MS;
  });
}
