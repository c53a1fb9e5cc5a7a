// The page's start: who is here, which view each address shows, and failures that no view took.

import { Problem, post } from "./base/api.js";
import { button, fill, h } from "./base/dom.js";
import { identify, me } from "./base/me.js";
import { route } from "./base/router.js";
import { classroom } from "./views/classroom.js";
import { compare } from "./views/compare.js";
import { follow } from "./views/follow.js";
import { gallery } from "./views/gallery.js";
import { join } from "./views/join.js";
import { play } from "./views/play.js";
import { start } from "./views/start.js";
import { train } from "./views/train.js";
import { world } from "./views/world.js";

const VIEWS = {
  "": start,
  worlds: (visit) => (visit.id ? world(visit) : gallery(visit)),
  play,
  sessions: follow,
  train,
  compare,
  class: classroom,
};

function offerThemes() {
  const { dataset } = document.documentElement;
  dataset.theme = localStorage.getItem("theme") ?? "system";
  document.querySelector("#theme").addEventListener("click", () => {
    const systemIsDark = matchMedia("(prefers-color-scheme: dark)").matches;
    const other = systemIsDark ? "light" : "dark";
    dataset.theme = dataset.theme === other ? "system" : other;
    localStorage.setItem("theme", dataset.theme);
  });
}

function reportFailures() {
  const alert = document.querySelector("#alert");
  addEventListener("hashchange", () => fill(alert));
  addEventListener("unhandledrejection", (event) => {
    const { reason } = event;
    const expected = reason instanceof Problem || reason.name === "AbortError";
    if (expected) event.preventDefault();
    if (reason.name === "AbortError") return;
    if (reason.code === "token_required") location.reload();
    else
      fill(
        alert,
        h("p", reason.message),
        button("Dismiss", () => fill(alert), ".quiet"),
      );
  });
}

async function signOut() {
  await post("/sign-out");
  location.reload();
}

offerThemes();
reportFailures();
if (!(await identify())) {
  await join(document.querySelector("main"));
  await identify();
}
document.querySelector("nav").hidden = false;
if (me.lab) {
  document.querySelector('nav [href="#/class"]').hidden = !me.teacher;
  fill(
    document.querySelector("#account"),
    h("span", me.name),
    button("Sign out", signOut, ".quiet"),
  );
}
route(VIEWS);
