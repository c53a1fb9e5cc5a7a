// Deleting records. Each function first says exactly what will be lost, and returns false if the
// person declines. The record's own view passes its `visit`, which ends before the record goes.

import { Problem, get, remove } from "../base/api.js";
import { me } from "../base/person.js";
import { count, titleOf } from "../base/words.js";
import { allItems } from "./catalogue.js";
import { variantCount } from "./jobs.js";

/** @typedef {import("../base/router.js").Visit} Visit */

const DEPENDANTS = { "/jobs": "job", "/sessions": "session", "/vector-sessions": "vector session" };

async function removeIfConfirmed(question, paths, visit) {
  async function removeAll() {
    for (const path of paths) await remove(path);
  }

  if (!confirm(question)) return false;
  await (visit ? visit.endWith(removeAll) : removeAll());
  return true;
}

/**
 * @param {Object} job
 * @param {Visit} [visit]
 * @returns {Promise<boolean>}
 */
export function deleteJob({ id, spec, title }, visit) {
  const [variants, name] = [variantCount(spec), spec.name ?? title];
  const what =
    variants > 1
      ? `the whole sweep “${name}”, with the results of all ${count(variants, "variant")}`
      : `the job “${name}” and its results`;
  return removeIfConfirmed(`Delete ${what}?`, [`/jobs/${id}`], visit);
}

/**
 * @param {Object} session
 * @param {Visit} [visit]
 * @returns {Promise<boolean>}
 */
export function deleteSession({ id, name, num_envs, episodes }, visit) {
  const path = `/${num_envs ? "vector-sessions" : "sessions"}/${id}`;
  const which = name ? `the session “${name}”` : "this unnamed session";
  const question = `Delete ${which} and its ${count(episodes, "episode")}?`;
  return removeIfConfirmed(question, [path], visit);
}

/**
 * @param {Object} assignment
 * @param {Visit} [visit]
 * @returns {Promise<boolean>}
 */
export function deleteAssignment({ id, name }, visit) {
  const question = `Delete the assignment “${name}”, with all its submissions, marks and sessions?`;
  return removeIfConfirmed(question, [`/assignments/${id}`], visit);
}

/**
 * Delete a world, together with its owner's jobs and sessions on it.
 * @param {Object} layout
 * @param {Visit} [visit]
 * @returns {Promise<boolean>}
 */
export async function deleteLayout(layout, visit) {
  const uses = (await allItems("/assignments", {})).find((each) => each.layout === layout.id);
  if (uses)
    throw new Problem({
      detail: `The assignment “${uses.name}” uses this world, so it cannot be deleted.`,
    });
  const { students } = me.lab && me.teacher ? await get("/class") : { students: [] };
  const hasUsedIt = ({ id, layouts }) =>
    id !== layout.owner && layouts.some((each) => each.layout === layout.id);
  if (students.some(hasUsedIt))
    throw new Problem({ detail: "Students have worked on this world, so it cannot be deleted." });
  const [paths, counts] = [[], []];
  for (const [list, noun] of Object.entries(DEPENDANTS)) {
    const items = await allItems(list, { layout: layout.id, owner: layout.owner });
    paths.push(...items.map(({ id }) => `${list}/${id}`));
    if (items.length) counts.push(count(items.length, noun));
  }
  const also = counts.length ? `, and the ${counts.join(" and ")} on it` : "";
  const question = `Delete the world “${titleOf(layout)}”${also}?`;
  return removeIfConfirmed(question, [...paths, `/layouts/${layout.id}`], visit);
}
