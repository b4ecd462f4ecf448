// Team: who is doing what, and what waits for the person.

import { h } from "../ui/dom.js";
import { button, card } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { agentTiles } from "./agents.js";
import { boardCard } from "./board.js";
import { debatesCard } from "./debates.js";
import { reservationsCard } from "./reservations.js";
import { runsCard } from "./runs.js";
import { addTask } from "./task.js";
import { composeMessage, threadsCard } from "./threads.js";
import { waitingCard } from "./waiting.js";

export function teamView({ live, me }) {
  const inLog = (operation, args) => live.source(operation, args, { inLog: true });
  const team = {
    live,
    me,
    roster: live.source("team_status"),
    requests: inLog("message_status"),
    runs: inLog("run_list"),
    board: inLog("board_list"),
    debates: inLog("debate_list"),
    messages: inLog("message_history", { limit: 200 }),
  };
  live.watch();
  return {
    title: "Team",
    about: "Who is doing what, and what waits for you.",
    tools: [
      button("Send a message", () => composeMessage(team), { symbol: "message", "aria-keyshortcuts": "m" }),
      button("Add a task", () => addTask(team), { symbol: "plus", kind: "primary", "aria-keyshortcuts": "t" }),
    ],
    body: [
      card(
        "Agents",
        region([team.roster, team.board, team.runs], (...replies) => agentTiles(team, ...replies)),
      ),
      h(
        "div.columns",
        h("div.stack", runsCard(team), boardCard(team), reservationsCard(team)),
        h("div.stack.leading", waitingCard(team), threadsCard(team), debatesCard(team)),
      ),
    ],
  };
}
