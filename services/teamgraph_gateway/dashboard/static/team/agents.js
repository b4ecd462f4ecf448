// Each agent's status and current activity.

import { h } from "../ui/dom.js";
import { formatTokens } from "../ui/format.js";
import { avatar, empty } from "../ui/parts.js";
import { relativeTime } from "../ui/time.js";
import { composeMessage } from "./threads.js";

const STATUSES = {
  blocked: ["Needs a person", "warn"],
  busy: ["Busy", "accent"],
  idle: ["Idle", "good"],
  offline: ["Offline", "quiet"],
};

export function agentTiles(team, { agents }, { tasks }, { runs }) {
  if (!agents.length) {
    return empty(
      "team",
      "No agents yet",
      "Run `teamgraph init` in the repository, then start your coding agent there.",
    );
  }
  const isOffline = (agent) => agent.status === "offline";
  const onlineFirst = [...agents.filter((agent) => !isOffline(agent)), ...agents.filter(isOffline)];
  return h(
    "div.agents",
    onlineFirst.map((agent) => tile(team, agent, currentActivity(agent, tasks, runs))),
  );
}

export const presence = ({ status }) => h("span.pulse", { class: STATUSES[status][1] }, STATUSES[status][0]);

function tile(team, agent, doing) {
  const { name, role, status, tokens } = agent;
  return h(
    "button.agent",
    {
      type: "button",
      class: status,
      key: `agent-${name}`,
      title: `Send ${name} a message`,
      onclick: () => composeMessage(team, name),
    },
    avatar(name),
    h("span.lines", h("span.first", name, role !== name && h("small", role)), presence(agent)),
    h("span.doing", doing),
    tokens && h("small.tokens", `Tokens: ${formatTokens(tokens)}`),
  );
}

function currentActivity({ name, doing, status, last_seen }, tasks, runs) {
  if (status === "offline") return last_seen ? ["Last seen ", relativeTime(last_seen)] : "Not started yet";
  const task = tasks.find((task) => task.assignee === name && task.status === "in_progress");
  const run = runs.find((run) => run.waiting_for?.includes(name));
  return doing ?? task?.title ?? (run ? `Run ${run.id}: ${run.step}` : "Nothing in hand");
}
