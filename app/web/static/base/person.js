// Who is using the page, and what the browser stores for them. Computers in a lab are shared, so
// everything stored here is erased when the person changes. The token is not stored here: it
// stays in an HttpOnly cookie, where no script can read it.

const [PERSON, THEME] = ["person", "theme"];

/** @type {{id: string, name: string, teacher: boolean, staff: boolean, lab: boolean} | null} */
export let me = null;

/** The id of the person who was signed in when this tab last looked. All tabs share the key. */
let expected = localStorage.getItem(PERSON);

/** @returns {boolean} whether somebody signed in on this browser and has not signed out */
export const wasSignedIn = () => expected !== null;

/**
 * @param {{owner: string}} record
 * @returns {boolean} whether this person may change it. An assistant sees more than that
 */
export const controls = ({ owner }) => me.teacher || owner === me.id;

let isRestarting = false;

/** @param {Object} person who the browser's cookie now stands for */
export function become(person) {
  me = person;
  expected = person.id;
  if (localStorage.getItem(PERSON) === expected) return;
  forgetPerson();
  localStorage.setItem(PERSON, person.id);
}

/** Remove all that this browser has kept for the person. Their unfinished work then stops. */
export function forgetPerson() {
  for (const key of Object.keys(localStorage)) if (key !== THEME) localStorage.removeItem(key);
}

/**
 * Empty the page at once, and load it again.
 * @returns {never} it throws, so that the caller's work stops
 */
export function restart() {
  document.body.replaceChildren();
  if (!isRestarting) location.reload();
  isRestarting = true;
  throw new DOMException("The page is loading again.", "AbortError");
}

/** Restart if somebody has signed in or out in another tab. */
export function checkPerson() {
  if (localStorage.getItem(PERSON) !== expected) restart();
}

/** Keep other tabs, and the browser's back/forward cache, from showing the last person's work. */
export function watchPerson() {
  addEventListener("storage", async () => checkPerson());
  addEventListener("pagehide", () => me?.lab !== false && document.body.replaceChildren());
  addEventListener(
    "pageshow",
    async ({ persisted }) => persisted && me?.lab !== false && restart(),
  );
}

/**
 * @param {string} key
 * @returns {any} what `store` kept for this person, or null
 */
export const stored = (key) => JSON.parse(localStorage.getItem(`${me.id}: ${key}`));

/**
 * Keep a value in this browser until the person signs out.
 * @param {string} key
 * @param {unknown} value
 */
export function store(key, value) {
  checkPerson();
  localStorage.setItem(`${me.id}: ${key}`, JSON.stringify(value));
}

/** The theme belongs to the computer, so it stays when the person changes. */
export const theme = {
  get: () => localStorage.getItem(THEME) ?? "system",
  set: (name) => localStorage.setItem(THEME, name),
};
