// Every replica of every service, with what it reports.

import { h } from "../ui/dom.js";
import { capitalize, formatNumber, humanize } from "../ui/format.js";
import { badge, card, facts, lines, notice } from "../ui/parts.js";
import { region } from "../ui/region.js";

export function servicesCard(status) {
  const body = region([status], ({ services, missing, version, bus_version }) =>
    h(
      "div.list",
      missing.map((name) =>
        h(
          "div.row",
          lines(capitalize(name), facts(["Start it: ", h("code", `teamgraph serve ${name}`)])),
          badge("Not running", "bad"),
        ),
      ),
      services
        .toSorted((a, b) => a.service.localeCompare(b.service) || a.instance.localeCompare(b.instance))
        .map(replica),
      h("div.row", facts(`Teamgraph ${version}`, `NATS ${bus_version}`)),
    ),
  );
  return card("Services", body);
}

function replica({ service, instance, ready, problems, notices, figures }) {
  const reported = Object.entries(figures).filter(([, value]) => value);
  return h(
    "div.row",
    lines(
      capitalize(service),
      facts(instance, ...reported.map(([name, value]) => `${humanize(name)} ${formatNumber(value)}`)),
      problems.map((text) => notice(text, "bad")),
      notices.map((text) => notice(text)),
    ),
    ready ? badge("Ready", "good") : badge("Not ready", "bad"),
  );
}
