// The report of the last maintenance cycle.

import { h } from "../ui/dom.js";
import { capitalize, formatNumber, humanize } from "../ui/format.js";
import { action } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { avatar, badge, card, empty, facts, lines, notice } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { relativeTime } from "../ui/time.js";

export function maintenanceCard(live) {
  const run = async () => `Cycle ${(await live.write("maintenance_run", {})).number} is queued.`;
  return card("Maintenance", region([live.source("maintenance_report")], report), action("Run now", run));
}

function report({ cycle, under_way, next_due }) {
  const next = under_way
    ? `Cycle ${under_way} is under way`
    : next_due
      ? ["Next due ", relativeTime(next_due)]
      : "The schedule is off";
  return h(
    "div.list",
    h("div.row", facts(cycle && [`Cycle ${cycle.number} finished `, relativeTime(cycle.finished)], next)),
    cycle
      ? [cycle.steps.map(step), cycle.verifications.map(verification)]
      : empty("health", "No cycle has finished yet"),
  );
}

function step({ name, seconds, changed, expired, checked, problems, notices }) {
  const counts = (counted, verb = "") =>
    Object.entries(counted).map(([what, value]) => `${formatNumber(value)} ${humanize(what)}${verb}`);
  const done = [...counts(changed), ...counts(expired, " expired"), ...counts(checked, " checked")];
  return h(
    "div.row",
    h("span.symbol", { class: problems.length ? "bad" : "good" }, icon(problems.length ? "alert" : "check")),
    lines(
      capitalize(humanize(name)),
      facts(...(done.length ? done : ["Nothing to do"])),
      problems.map((text) => notice(text, "bad")),
      notices.map((text) => notice(text)),
    ),
    h("small", `${seconds.toFixed(1)} s`),
  );
}

const verification = ({ agent, state, answer }) =>
  h(
    "div.row",
    avatar(agent),
    lines(`${agent} checks its own domain`, answer ? h("span.prose", answer) : facts("No answer so far")),
    badge(capitalize(state), { answered: "good", unanswered: "warn" }[state]),
  );
