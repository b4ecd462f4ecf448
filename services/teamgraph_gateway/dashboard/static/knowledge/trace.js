// A rule's history, from the first feedback to the last violation.

import { href } from "../routes.js";
import { openDrawer, toast } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { capitalize, pluralize } from "../ui/format.js";
import { field, form } from "../ui/forms.js";
import { definitions, timeline } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { formatDate } from "../ui/time.js";
import { checkList } from "./checks.js";
import { levelBadge } from "./levels.js";

const DETECTORS = {
  ci: "Caught in CI",
  review: "Caught in review",
  guard: "Caught before an edit",
  "repeated-feedback": "Had to be said again",
};

export const detectorLabel = (detector) => DETECTORS[detector] ?? "Broken";

export function openTrace(live, id) {
  openDrawer("Rule", ({ closed }) => {
    const source = live.source("knowledge_trace", { rule_id: id }, { until: closed });
    const resolving = resolveForm(live, id);
    resolving.hidden = true;
    const body = region([source], (trace) => {
      resolving.hidden = trace.violations.every((violation) => violation.resolved);
      return [details(live, trace), h("h3", "Trace"), timeline(events(trace))];
    });
    return [body, resolving];
  });
}

const code = (text) => text && h("code", text);

const details = (live, { rule, products, violation_count }) => [
  h("p.headline", rule.title),
  rule.detail && h("p.prose", rule.detail),
  definitions([
    ["Level", levelBadge(rule)],
    ["Repeat count", `${rule.repeat_count}, with ${pluralize(violation_count, "violation")}`],
    ["Products", rule.scope === "global" ? "All" : products.join(", ")],
    ["Platforms", rule.platforms.join(", ")],
    ["Files", code(rule.paths?.join(" "))],
    ["Forbids", code(rule.forbid)],
    ["Requires", code(rule.require)],
    ["Checks", checkList(rule.checks)],
    ["Kept in", rule.name && [code(`[rules.${rule.name}]`), " of teamgraph.toml"]],
    [
      "Id",
      h(
        "a",
        { href: href(live.project, "memory", { node: rule.id }), key: "graph", title: "Open in the graph" },
        rule.id,
      ),
    ],
  ]),
];

/** Feedback and violations carry only a date. Within a day, feedback comes first, then what it led to. */
function events({ rule, origin, violations, history }) {
  const said = origin.map(({ source_name, source_role, raw_text, date }) => ({
    date,
    title: `${source_name} said`,
    by: source_role,
    text: raw_text,
    tone: "accent",
  }));
  const changed = history.map(({ action, detail, reason, author, time }) => ({
    date: time.slice(0, 10),
    title: capitalize(action),
    by: author,
    text: [detail, reason].filter(Boolean).join("\n"),
    tone: "warn",
  }));
  const broken = violations.toReversed().map(({ detected_by, resolved, repo, places, date }) => ({
    date,
    title: `${detectorLabel(detected_by)}${resolved ? ", resolved" : ""}`,
    by: repo,
    text: places.join("\n"),
    tone: resolved ? "good" : "bad",
  }));
  const start = said.length ? said : [{ date: rule.date, title: "Recorded", by: rule.author, tone: "accent" }];
  return [...start, ...changed, ...broken]
    .sort((a, b) => a.date.localeCompare(b.date))
    .map((event) => ({ ...event, time: event.date && formatDate(event.date, { year: "numeric" }) }));
}

function resolveForm(live, id) {
  const reason = field(
    "Has it been put right? Say how",
    h("input", { name: "reason", required: true, maxlength: 500 }),
  );
  return form("Mark as resolved", reason, async (values, key) => {
    toast((await live.write("violation_resolve", { id, ...values }, key)).summary);
  });
}
