// Starting the page: find out who is here, then show the view that the address names.

import { follow } from "./agent/follow.js";
import { grading } from "./agent/grading.js";
import { assignments } from "./assignments/assignments.js";
import { submission } from "./assignments/submission.js";
import { Problem } from "./base/api.js";
import { button, fill, h } from "./base/dom.js";
import { identify, startHeartbeat } from "./base/heartbeat.js";
import { showAlert } from "./base/notices.js";
import { refreshAll } from "./base/pace.js";
import { become, me, theme, watchPerson } from "./base/person.js";
import { route } from "./base/router.js";
import { finishSigningOut, signOut } from "./base/sign-out.js";
import { classroom } from "./classroom/classroom.js";
import { compare } from "./views/compare.js";
import { gallery } from "./views/gallery.js";
import { join } from "./views/join.js";
import { library } from "./views/library.js";
import { play } from "./views/play.js";
import { start } from "./views/start.js";
import { train } from "./views/train.js";
import { world } from "./views/world.js";

const VIEWS = {
  "": start,
  worlds: (visit) => (visit.id ? world(visit) : gallery(visit)),
  play,
  sessions: follow,
  grade: grading,
  train,
  compare,
  library,
  assignments,
  submissions: submission,
  class: classroom,
};

function offerThemes() {
  const { dataset } = document.documentElement;
  dataset.theme = theme.get();
  document.querySelector("#theme").addEventListener("click", () => {
    const systemIsDark = matchMedia("(prefers-color-scheme: dark)").matches;
    const other = systemIsDark ? "light" : "dark";
    dataset.theme = dataset.theme === other ? "system" : other;
    theme.set(dataset.theme);
  });
}

function showUnhandledErrors() {
  addEventListener("hashchange", () => showAlert(null));
  addEventListener(
    "error",
    (event) => event.error?.name === "AbortError" && event.preventDefault(),
  );
  addEventListener("unhandledrejection", (event) => {
    const aborted = event.reason.name === "AbortError";
    if (aborted || event.reason instanceof Problem) event.preventDefault();
    if (!aborted) showAlert(event.reason);
  });
}

offerThemes();
showUnhandledErrors();
watchPerson();
await finishSigningOut();
let person;
while (!(person = await identify())) await join(document.querySelector("main"));
become(person);
document.querySelector("nav").hidden = false;
if (me.lab) {
  document.querySelector('nav [href="#/assignments"]').hidden = false;
  document.querySelector('nav [href="#/class"]').hidden = !me.staff;
  fill(
    document.querySelector("#account"),
    h("span", me.name),
    button("Sign out", signOut, ".quiet"),
  );
}
addEventListener("focus", refreshAll); // The person may have been working in another window.
startHeartbeat();
route(VIEWS);
