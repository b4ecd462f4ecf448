// All projects at a glance.

import { href } from "../routes.js";
import { presence } from "../team/agents.js";
import { pendingFor, SUMMARIES } from "../team/pending.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { avatar, empty, facts, figure, lines } from "../ui/parts.js";
import { region } from "../ui/region.js";

const POLL_MS = 15_000;
const LINES = 3;
const OPERATIONS = ["team_status", "message_status", "run_list", "debate_list", "board_list"];

export function projectsView({ live, me, projects }) {
  const cards = new Map();
  const cardOf = (project) =>
    cards.get(project.id) ?? cards.set(project.id, projectCard(live, me, project)).get(project.id);
  const none = () =>
    h("div.card", empty("projects", "No projects yet", "Run `teamgraph init` in a repository, and it appears here."));
  live.poll(POLL_MS);
  return {
    title: "All projects",
    about: "Where work is going on, and where it waits for you.",
    body: region(
      [projects],
      ({ projects }) => (projects.length ? h("div.tiles", projects.map(cardOf)) : none()),
      live.signal,
    ),
  };
}

function projectCard(live, me, { id, name }) {
  const sources = OPERATIONS.map((operation) => live.source(operation, {}, { project: id }));
  return h(
    "section.card",
    { "aria-label": name },
    h("header", h("h2", h("a", { href: href(id, "team"), key: id }, name))),
    region(sources, (...replies) => summary(id, pendingFor(me.name, ...replies), ...replies)),
  );
}

function summary(id, pending, { agents }, _requests, { runs }, _debates, { tasks }) {
  const online = agents.filter((agent) => agent.status !== "offline");
  const open = (items, ...closed) => items.filter((item) => !closed.includes(item.status)).length;
  const pendingLine = ({ kind, item }) => {
    const [symbol, title, reason] = SUMMARIES[kind](item);
    return h("a.row", { href: href(id, "team") }, h("span.symbol.warn", icon(symbol)), lines(title, facts(reason)));
  };
  const agentLine = (agent) => h("div.row", avatar(agent.name), lines(agent.name, facts(agent.doing)), presence(agent));
  return [
    h(
      "div.figures.inset",
      figure("On you", pending.length, "", pending.length ? "warn" : ""),
      figure("Online", `${online.length}/${agents.length}`),
      figure("Runs", open(runs, "finished", "cancelled")),
      figure("Tasks", open(tasks, "done", "cancelled")),
    ),
    h(
      "div.list",
      pending.slice(0, LINES).map(pendingLine),
      online
        .filter((it) => it.status === "busy")
        .slice(0, LINES)
        .map(agentLine),
    ),
  ];
}
