// Faults in the lineage itself.

import { get } from "../api.js";
import { h } from "../dom.js";
import { capital, own, whole } from "../format.js";
import { nodeLink } from "../nodes.js";
import { empty } from "../states.js";
import { badge, card, heading, link, muted, padded, row, stats } from "../ui.js";
import { amended } from "../url.js";

/** @type {Record<string, string>} */
const TITLES = {
  stopped: "Jobs that stopped reporting", unresolved: "Names that say nothing of where they are", isolated: "Critical assets with no upstream or downstream",
  duplicate: "Likely duplicates", retired: "Retired assets that are still read", sensitive: "Sensitive columns that flow to untagged places",
  future: "Events from the future", feedback: "Models that are trained on their own predictions",
  late: "Assets that are not fresh", unrun: "Declared edges that no run has shown", undeclared: "Inputs that are not declared",
  redefined: "Models whose definitions have changed",
};
const [LISTED, MOST] = [20, 500];

/** @type {View} */
export async function check(params) {
  const only = params.get("rule");
  /** @type {Checkup} */
  const { findings, totals, counts } = await get("check", { rule: only, limit: only ? MOST : LISTED });
  const total = Object.values(totals).reduce((sum, n) => sum + n, 0);
  return [
    heading({ title: "Check", below: "Faults in the lineage itself.", actions: only && link(amended({ rule: null }), "All rules") }),
    stats([["Findings", whole(total), total > 0 ? "warn" : "good"], ["Assets", whole(counts.datasets)], ["Jobs", whole(counts.jobs)], ["Runs", whole(counts.runs)]]),
    total === 0 && empty("good", "No findings", "To keep it so, run lineal check in CI. It exits 3 when there are any."),
    Object.entries(totals).filter(([, n]) => n > 0).map(([rule, n]) => {
      const listed = findings.filter((f) => f.rule === rule);
      return card([own(TITLES, rule) ?? capital(rule), badge(`${rule}: ${whole(n)}`, "warn")],
        h("ul", { class: "findings" }, listed.map((f) => h("li", {}, h("p", {}, f.problem), h("p", { class: "muted" }, f.remedy), row(f.nodes?.slice(0, 8).map(nodeLink))))),
        n > listed.length && padded(only ? muted(`These are the first ${MOST}. lineal check --limit 0 lists all.`) : link(amended({ rule }), "List more")));
    }),
  ];
}
