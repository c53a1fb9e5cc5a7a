// The door of a lab: joining with the code on the board, or signing in with a token.

import { Problem, post, request } from "../base/api.js";
import { button, fill, h } from "../base/dom.js";
import { field, form, input } from "../parts/fields.js";
import { copyButton } from "../parts/takeaway.js";

/**
 * A token, to be copied. The server shows each only once.
 * @param {string} token
 * @returns {HTMLElement}
 */
export function tokenBox(token) {
  const text = h("pre.token", token);
  return h("div.spread", text, copyButton(text));
}

/**
 * @param {HTMLElement} main
 * @returns {Promise<void>} settles once this browser is signed in
 */
export function join(main) {
  const [code, name] = [input("", { autocapitalize: "characters" }), input("")];
  const token = input("", { type: "password" });

  return new Promise((enter) => {
    async function joinClass() {
      const joined = await post("/join", { code: code.value, name: name.value });
      fill(main, welcome(joined, enter)).querySelector(".primary").focus();
    }

    async function signIn() {
      // No token has other characters, and a header cannot carry them.
      if (!/^[ -~]+$/.test(token.value))
        throw new Problem({ detail: "Paste the token that you were given." });
      await request("POST", "/sign-in", {
        headers: { Authorization: `Bearer ${token.value.trim()}` },
      });
      enter();
    }

    const joining = form(
      "Join",
      joinClass,
      field("code", "Join code", code),
      field("name", "Your name", name),
    );
    const signing = form("Sign in", signIn, field("token", "Token", token));
    const about = h("p.note", "Your teacher has the code.");
    const other = h("details", h("summary", "I have a token, or I am the teacher"), signing);
    fill(main, h("section.card.lone", h("h1", "Join the lab"), about, joining, other));
    code.focus();
  });
}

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
