// Grading a policy or a Q-table from a file.

import { getFile, query } from "../base/api.js";
import { fill, h } from "../base/dom.js";
import { address } from "../base/router.js";
import { titleOf } from "../base/words.js";
import { worldPicture } from "../board/picture.js";
import { gradingCalls } from "../data/calls.js";
import { SMALL_CELLS, layoutOf, watchLayout } from "../data/catalogue.js";
import { policyFileForm } from "../forms/files.js";
import { card, heading, workspace } from "../parts/page.js";
import { download, takeaway } from "../parts/takeaway.js";
import { reportCards } from "../replay/report.js";

const MOST_KEPT_BYTES = 500_000; // A larger file does not fit in the browser's history.

/**
 * @param {import("../base/router.js").Visit} visit
 * @returns {Promise<HTMLElement>}
 */
export async function grading(visit) {
  const layout = await layoutOf(
    encodeURIComponent(visit.params.layout ?? "trap-4x3"),
    visit.signal,
    visit.params.world,
  );
  const which = { world: layout.world };
  const path = `/layouts/${layout.id}/evaluate`;
  const advice = h(
    "p.verdict",
    "Choose a file to see its policy here, with its exact value and its mistakes.",
  );
  const results = h("div.stack", card(null, worldPicture(layout), advice));
  const title = h("span", "Grade a file");
  let sent = null;

  const extras = takeaway(visit, () => {
    if (!sent) return {};
    const { files: paths } = download("", path, ["png", "svg", "csv"], {
      ...which,
      as: sent.as,
      panel: visit.params.panel,
    });
    const fetcher = ([format, address]) => [format, () => getFile(address, sent.body)];
    const files = Object.fromEntries(Object.entries(paths).map(fetcher));
    return {
      calls: { "Grade it": gradingCalls(layout.id, sent, layout.world) },
      downloads: [{ title: "Graded policy", files }],
    };
  });

  function show(report, file) {
    sent = file;
    fill(title, `The grade of ${file.name}`);
    fill(results, reportCards(layout, report, visit));
    extras.refresh();
    visit.keep({
      graded:
        file.body.byteLength <= MOST_KEPT_BYTES && layout.n_states <= SMALL_CELLS
          ? [report, file]
          : null,
    });
  }

  if (visit.kept.graded) show(...visit.kept.graded);
  watchLayout(visit, layout);
  const world = h("a", { href: address("worlds", layout.id, which) }, titleOf(layout));
  return workspace(
    heading(title, ["On ", layout.family && `world ${layout.world} of `, world]),
    [results, extras.element],
    [
      h(
        "section.card.early",
        h("h2", "Your file"),
        policyFileForm(visit.signal, "Grade", `${path}${query(which)}`, show),
      ),
    ],
  );
}
