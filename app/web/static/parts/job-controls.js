// A job's status and progress, and the buttons that cancel, rename and delete it.

import { post } from "../base/api.js";
import { button, fill, h } from "../base/dom.js";
import { controls } from "../base/person.js";
import { goInstead } from "../base/router.js";
import { count, percent } from "../base/words.js";
import { isActive, variantCount, viewOf } from "../data/jobs.js";
import { deleteJob } from "../data/records.js";
import { askForName } from "../forms/rename.js";

/**
 * @param {import("../base/router.js").Visit} visit
 * @param {Object} job
 * @returns {{element: HTMLElement, show: (job: Object) => void}}
 */
export function jobControls(visit, job) {
  const path = `/jobs/${job.id}`;
  const [bar, status, detail] = [
    h("progress", { "aria-label": "Progress" }),
    h("span", { role: "status" }),
    h("span"),
  ];
  const text = h("span.status", status, detail);
  const cancel = button("Cancel", () => post(`${path}/cancel`));
  const rename = button("Rename", () => askForName(visit.signal, path, job.spec.name), ".quiet");
  const remove = button(
    variantCount(job.spec) > 1 ? "Delete the sweep" : "Delete",
    async () => (await deleteJob(job, visit)) && goInstead(viewOf(job.spec)),
    ".quiet",
  );

  function show(latest) {
    job = latest;
    if (!isActive(job) && document.activeElement === cancel) rename.focus();
    bar.value = job.progress;
    bar.hidden = cancel.hidden = !isActive(job);
    remove.hidden = isActive(job);
    // Screen readers announce the status, so it is written only when it changes.
    if (text.dataset.status !== job.status) status.textContent = text.dataset.status = job.status;
    const share = job.status !== "succeeded" && `, ${percent(job.progress)}`;
    fill(detail, share, ` · ${job.error ?? count(job.steps, "step")}`);
  }

  show(job);
  return { element: h("div.row", bar, text, controls(job) && [cancel, rename, remove]), show };
}
