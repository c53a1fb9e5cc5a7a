// Entering a lab: joining with the code on the board, or signing in with a token.

import { post, request } from "../base/api.js";
import { button, fill, h } from "../base/dom.js";
import { tokenWasRefused } from "../base/heartbeat.js";
import { become, wasSignedIn } from "../base/person.js";
import { invalid } from "../forms/errors.js";
import { field, form, input } from "../forms/fields.js";
import { copyButton } from "../parts/takeaway.js";

const RETRY_KEY = "join";
const REFUSED =
  "You have been signed out, because your token is no longer valid. Your teacher may have replaced or revoked it, or ended the term. Ask for a new token, and sign in with it below.";
const EXPIRED =
  "This browser's sign-in has expired. Sign in again below with the same token: your work is still there. If you have lost the token, your teacher can give you a new one.";

/** The same secret goes with every try, so a try whose response was lost can be repeated. */
function retryKey() {
  const fresh = crypto.getRandomValues(new Uint32Array(8)).join("");
  sessionStorage.setItem(RETRY_KEY, sessionStorage.getItem(RETRY_KEY) ?? fresh);
  return sessionStorage.getItem(RETRY_KEY);
}

/**
 * A token, to be copied. The server shows each only once.
 * @param {string} token
 * @returns {HTMLElement}
 */
export function tokenBox(token) {
  return h(
    "div.spread",
    h("pre.token", token),
    copyButton(() => token),
  );
}

/**
 * @param {HTMLElement} main
 * @returns {Promise<void>} settles once this browser is signed in
 */
export function join(main) {
  const [code, name] = [input("", { autocapitalize: "characters" }), input("")];
  const studentId = input("");
  const token = input("", { type: "password" });

  return new Promise((enter) => {
    async function joinClass() {
      if (!code.value.trim()) throw invalid("code", "Type the code that your teacher gave you.");
      const asked = {
        code: code.value,
        name: name.value.trim() || null,
        student_id: studentId.value,
        retry_key: retryKey(),
      };
      const joined = await post("/join", asked).catch((error) => {
        const needsName = !asked.name && error.errors?.[0]?.field === "name";
        throw needsName ? invalid("name", "Type your name.") : error;
      });
      sessionStorage.removeItem(RETRY_KEY);
      become({ id: joined.id, lab: true });
      fill(main, welcome(joined, enter)).querySelector(".primary").focus();
    }

    async function signIn() {
      // A header can carry only these characters, and no token has others.
      if (!/^[ -~]+$/.test(token.value))
        throw invalid("token", "Paste the token that you were given.");
      const headers = { Authorization: `Bearer ${token.value.trim()}` };
      await request("POST", "/sign-in", { headers }).catch(blame("token_required", "token"));
      enter();
    }

    const joining = form(
      "Join",
      joinClass,
      field("code", "Join code", code),
      field("name", "Your name, unless your code is a personal one", name),
      field("student_id", "Your student number or e-mail, if your work is marked", studentId),
    );
    const signing = form("Sign in", signIn, field("token", "Token", token));
    const about = wasSignedIn()
      ? h("p.warning", tokenWasRefused ? REFUSED : EXPIRED)
      : h("p.note", "Your teacher has the code.");
    const summary = h("summary", "I have a token, or I am the teacher");
    const other = h("details", { open: wasSignedIn() }, summary, signing);
    fill(main, h("section.card.lone", h("h1", "Join the lab"), about, joining, other));
    (wasSignedIn() ? token : code).focus();
  });
}

/** A handler for `catch` that puts one kind of problem beside a field. */
const blame = (code, name) => (error) => {
  throw error.code === code ? invalid(name, error.message) : error;
};

function welcome({ name, token }, enter) {
  return h(
    "section.card.lone",
    h("h1", `Welcome, ${name}`),
    h(
      "p",
      "This is your token. Your programs need it as ",
      h("code", "GRIDLAB_TOKEN"),
      ", and it signs you in on another computer.",
    ),
    tokenBox(token),
    h("p.note", "It is shown only this once. If you lose it, your teacher can give you a new one."),
    button("I have saved it", enter, ".primary"),
  );
}
