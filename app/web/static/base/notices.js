// Notices that float over every view: the state of the server, and errors that no form shows.

import { button, fill, h } from "./dom.js";
import { refreshAll } from "./pace.js";
import { capitalised } from "./words.js";

const SERVER_NOTICES = {
  lost: "The page has lost the server, so what you see may be out of date. It keeps trying.",
  compiling:
    "The server is compiling its algorithms, which it does once. Results will follow shortly.",
  ready: null,
};

const { dataset } = document.documentElement;
// These are found once, because a notice may arrive after the page has been emptied for a restart.
const [serverBox, alertBox] = ["#server", "#alert"].map((id) => document.querySelector(id));

/** @returns {boolean} whether the latest request got no response */
export const serverIsLost = () => dataset.server === "lost";

/** @param {"lost" | "compiling" | "ready"} state */
export function setServerState(state) {
  if (dataset.server === state) return;
  const isBack = serverIsLost();
  dataset.server = state;
  fill(serverBox, SERVER_NOTICES[state]);
  if (!isBack) return;
  for (const message of document.querySelectorAll('[data-code="unreachable"]')) message.remove();
  refreshAll();
}

/** @param {Error | null} error what to show in place of the last one */
export function showAlert(error) {
  const dismiss = button("Dismiss", () => showAlert(null), ".quiet");
  fill(
    alertBox,
    error && h("div", { "data-code": error.code }, h("p", capitalised(error.message)), dismiss),
  );
}
