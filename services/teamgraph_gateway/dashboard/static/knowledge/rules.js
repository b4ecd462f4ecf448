// Rules, by level and by how often they had to be said.

import { h } from "../ui/dom.js";
import { pluralize } from "../ui/format.js";
import { badge, card, empty, facts, lines, row } from "../ui/parts.js";
import { expandableList, region } from "../ui/region.js";
import { formatDate } from "../ui/time.js";
import { levelBadge, levelTone } from "./levels.js";
import { openTrace } from "./trace.js";

export function rulesCard(live, source) {
  const list = expandableList("rules", 10);
  const filter = h("input.filter", { type: "search", placeholder: "Filter", "aria-label": "Filter rules" });
  const body = region([source], ({ rules }) => {
    filter.hidden = !rules.length;
    if (!rules.length) {
      return empty(
        "knowledge",
        "No rules yet",
        "Feedback becomes a rule. Said twice it is a must, and three times a gate in CI.",
      );
    }
    const wanted = filter.value.trim().toLowerCase();
    const matching = rules.filter((rule) =>
      `${rule.title} ${rule.source_name} ${rule.level}`.toLowerCase().includes(wanted),
    );
    return matching.length ? list(matching, (rule) => line(live, rule)) : empty("search", "No rule matches");
  });
  filter.addEventListener("input", body.redraw);
  return card("Rules", body, filter);
}

const line = (live, rule) =>
  row(
    rule.id,
    () => openTrace(live, rule.id),
    h("span.symbol", { class: levelTone(rule), title: `Repeat count: ${rule.repeat_count}` }, `${rule.repeat_count}×`),
    lines(
      rule.title,
      facts(
        rule.source_name || rule.author,
        rule.open_violations && pluralize(rule.open_violations, "open violation"),
        rule.last_violated && `last broken ${formatDate(rule.last_violated)}`,
      ),
    ),
    h("span.tools", rule.recurring && badge("Recurring", "warn"), levelBadge(rule)),
  );
