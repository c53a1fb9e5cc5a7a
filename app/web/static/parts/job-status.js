// A job's progress and its end, and the list of recent jobs.

import { post, request } from "../base/api.js";
import { button, fill, h } from "../base/dom.js";
import { isActive, sweepTitle } from "../base/jobs.js";
import { address, go } from "../base/router.js";
import { count, percent, titleOf, when } from "../base/words.js";
import { card, links } from "./page.js";

/**
 * @param {string} id a job's
 * @param {string} view where to go once it is deleted
 * @returns {{element: HTMLElement, show: (job: Object) => void}}
 */
export function jobStatus(id, view) {
  const [bar, text] = [
    h("progress", { "aria-label": "Progress" }),
    h("span.status", { role: "status" }),
  ];
  const cancel = button("Cancel", () => post(`/jobs/${id}/cancel`));
  const remove = button("Delete", deleteJob, ".quiet");

  async function deleteJob() {
    if (!confirm("Delete this job and its results?")) return;
    await request("DELETE", `/jobs/${id}`);
    go(view);
  }

  function show(job) {
    bar.value = job.progress;
    bar.hidden = cancel.hidden = !isActive(job);
    remove.hidden = isActive(job);
    text.dataset.status = job.status;
    const share = job.status !== "succeeded" && `, ${percent(job.progress)}`;
    fill(text, job.status, share, ` · ${job.error ?? count(job.steps, "step")}`);
  }

  return { element: h("div.row", bar, text, cancel, remove), show };
}

/**
 * @param {Object[]} jobs
 * @param {{layouts: Object[], algorithms: Object[], names: Map<string, string>}} known
 * @returns {HTMLElement | null}
 */
export function recentJobs(jobs, { layouts, algorithms, names }) {
  function entry({ id, owner, spec, status, created_at }) {
    const world = titleOf(layouts.find((layout) => layout.id === spec.layout) ?? {});
    return {
      href: address(Object.keys(spec.sweep).length ? "compare" : "train", id),
      title: spec.name ?? sweepTitle(spec, algorithms),
      details: [names.get(owner), world, status !== "succeeded" && status, when(created_at)],
    };
  }
  return jobs.length ? card("Recent jobs", links(jobs.map(entry))) : null;
}
