// Deleting jobs, sessions and worlds. Each function first says exactly what will be lost, and
// returns false if the person declines.

import { Problem, get, remove } from "../base/api.js";
import { me } from "../base/person.js";
import { count, titleOf } from "../base/words.js";
import { allItems } from "./catalogue.js";
import { variantCount } from "./jobs.js";

const DEPENDANTS = { "/jobs": "job", "/sessions": "session", "/vector-sessions": "vector session" };

async function removeIfConfirmed(question, paths) {
  if (!confirm(question)) return false;
  for (const path of paths) await remove(path);
  return true;
}

/**
 * @param {Object} job
 * @returns {Promise<boolean>}
 */
export function deleteJob({ id, spec }) {
  const variants = variantCount(spec);
  const what =
    variants > 1
      ? `this whole sweep, with the results of all ${count(variants, "variant")}`
      : "this job and its results";
  return removeIfConfirmed(`Delete ${what}?`, [`/jobs/${id}`]);
}

/**
 * @param {Object} session
 * @returns {Promise<boolean>}
 */
export function deleteSession({ id, num_envs, episodes }) {
  const path = `/${num_envs ? "vector-sessions" : "sessions"}/${id}`;
  return removeIfConfirmed(`Delete this session and its ${count(episodes, "episode")}?`, [path]);
}

/**
 * Delete a world, together with its owner's jobs and sessions on it.
 * @param {Object} layout
 * @returns {Promise<boolean>}
 */
export async function deleteLayout(layout) {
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
  return removeIfConfirmed(question, [...paths, `/layouts/${layout.id}`]);
}
