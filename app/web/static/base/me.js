// Who is using the page. The token stays in an HttpOnly cookie, where no script can read it.

import { get, nullIf } from "./api.js";

/** @type {{id: string, name: string, teacher: boolean, lab: boolean} | null} */
export let me = null;

/** @returns {Promise<boolean>} false in a lab that has not been joined */
export async function identify() {
  me = await get("/me").catch(nullIf("token_required"));
  return me !== null;
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Map<string, string>>} the students' names by their ids, for the teacher alone
 */
export async function studentNames(signal) {
  const students = me.lab && me.teacher ? (await get("/class", signal)).students : [];
  return new Map(students.map(({ id, name }) => [id, name]));
}
