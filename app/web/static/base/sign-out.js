// Signing out, which must work while the server is down. Only the server can remove the token's
// cookie. Until it has, a second cookie tells it to ignore the token.

import { compute } from "./api.js";
import { forgetPerson, restart } from "./person.js";

const COOKIE = `gridlab_token${location.port && `_${location.port}`}_signed_out=1`;
const YEAR_SECONDS = 365 * 24 * 3600; // This outlasts the token's cookie.

function keepCookieFor(seconds) {
  document.cookie = `${COOKIE}; Max-Age=${seconds}; Path=/; SameSite=Strict`;
}

export async function signOut() {
  keepCookieFor(YEAR_SECONDS);
  forgetPerson();
  history.replaceState(null, "", "#/");
  restart();
}

/** If somebody has signed out, wait until the server has removed their token's cookie. */
export async function finishSigningOut() {
  if (!document.cookie.split("; ").includes(COOKIE)) return;
  await compute("/sign-out", {});
  keepCookieFor(0);
}
