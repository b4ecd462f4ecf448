// Violations over time, and the latest of them.

import { h } from "../ui/dom.js";
import { pluralize } from "../ui/format.js";
import { card, empty, facts, lines, row } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { formatDate } from "../ui/time.js";
import { detectorLabel, openTrace } from "./trace.js";

const WEEKS = 13;
const LATEST = 3;

export function violationsCard(live, everywhere) {
  const body = region([live.source("violation_history", { days: 7 * WEEKS, everywhere })], ({ days, latest }) => {
    if (!days.some((each) => each.violations)) return empty("check", `No violations in ${WEEKS} weeks`);
    return [
      chart(byWeek(days)),
      h(
        "div.list",
        latest.slice(0, LATEST).map((violation) => line(live, violation)),
      ),
    ];
  });
  return card("Violations", body, h("span.legend", h("span.pulse.bad", "Open"), h("span.pulse.good", "Resolved")));
}

function byWeek(days) {
  return Array.from({ length: WEEKS }, (_, index) => {
    const week = days.slice(7 * index, 7 * index + 7);
    const sum = (name) => week.reduce((total, each) => total + each[name], 0);
    return { from: week[0].date, violations: sum("violations"), resolved: sum("resolved") };
  });
}

function chart(weeks) {
  const peak = Math.max(...weeks.map((week) => week.violations));
  const bar = ({ from, violations, resolved }) => {
    const label = `Week from ${formatDate(from)}: ${pluralize(violations, "violation")}, ${resolved} resolved`;
    return h(
      "li",
      { title: label, "aria-label": label },
      h("small", violations || ""),
      h("i.bad", { "--share": (violations - resolved) / peak }),
      h("i.good", { "--share": resolved / peak }),
    );
  };
  return h(
    "figure.chart",
    h("ol", weeks.map(bar)),
    h("figcaption", h("span", formatDate(weeks[0].from)), h("span", "Last 7 days")),
  );
}

const line = (live, { id, rule_id, rule_title, detected_by, places, date }) =>
  row(
    id,
    () => openTrace(live, rule_id),
    lines(rule_title, facts(formatDate(date), detectorLabel(detected_by), places[0])),
  );
