// Health: the services, their queues, and the project's upkeep.

import { h } from "../ui/dom.js";
import { card, definitions, empty, facts, figure, lines } from "../ui/parts.js";
import { expandableList, region } from "../ui/region.js";
import { relativeTime } from "../ui/time.js";
import { maintenanceCard } from "./maintenance.js";
import { servicesCard } from "./services.js";

const POLL_MS = 5000;

export function healthView({ live }) {
  const status = live.source("status");
  live.poll(POLL_MS);
  return {
    title: "Health",
    about: "The deployment's services and queues, and this project's upkeep.",
    body: [
      region([status], headline),
      h(
        "div.columns",
        h("div.stack", maintenanceCard(live), deadLettersCard(live)),
        h("div.stack.leading", servicesCard(status), indexCard(live)),
      ),
    ],
  };
}

function headline({ ready, services, missing }) {
  // Replicas report the same shared queues, so their figures are not added up.
  const queue = (label, name, hint, tone = "") => {
    const reported = services.map((replica) => replica.figures[name]).filter((value) => value !== undefined);
    if (!reported.length) return figure(label, "–", "Not reported");
    const length = Math.max(...reported);
    return figure(label, length, hint, length ? tone : "");
  };
  const trouble = missing.length ? `Not running: ${missing.join(", ")}` : "A service reports a problem";
  return h(
    "div.figures",
    figure(
      "Deployment",
      ready ? "Ready" : "Not ready",
      ready ? "Every service answers" : trouble,
      ready ? "good" : "bad",
    ),
    queue("Files queued", "file_batches_queued", "Batches to be indexed"),
    queue("Vectors pending", "vector_backlog", "Texts to be embedded"),
    queue("Expert questions", "expert_questions_queued", "In line for an answer"),
    queue("Dead letters", "dead_letters", "In all projects", "bad"),
  );
}

function deadLettersCard(live) {
  const list = expandableList("dead-letters", 8);
  const line = ({ path, error, time }) =>
    h("div.row", lines(h("code", path), h("span.prose", error)), facts(relativeTime(time)));
  const body = region([live.source("index_dead_letters")], ({ dead_letters }) =>
    dead_letters.length ? list(dead_letters, line) : empty("check", "No file has failed to index"),
  );
  return card("Dead letters", body);
}

// `index_status` would say more, but it reads a node for every file.
function indexCard(live) {
  const body = region([live.source("index_plan")], ({ tracked }) => {
    if (!tracked.commit) return empty("search", "No commit is indexed", "Run `teamgraph index` in the repository.");
    const committed = relativeTime(new Date(1000 * tracked.committed).toISOString());
    return definitions([
      ["Branch", tracked.branch],
      ["Commit", h("code", tracked.commit.slice(0, 12))],
      ["Committed", committed],
    ]);
  });
  return card("Indexed code", body);
}
