// The list of what waits for the person, with each line opening the item.

import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { card, empty, facts, lines, row } from "../ui/parts.js";
import { expandableList, region } from "../ui/region.js";
import { openDebate } from "./debates.js";
import { pendingFor, SUMMARIES } from "./pending.js";
import { openRun } from "./runs.js";
import { openTask } from "./task.js";
import { composeMessage, openThread } from "./threads.js";

const OPENERS = { run: openRun, agent: composeMessage, request: openThread, debate: openDebate, task: openTask };

export function waitingCard(team) {
  const list = expandableList("waiting", 5);
  const total = h("span.total");
  const body = region([team.roster, team.requests, team.runs, team.debates, team.board], (...replies) => {
    const pending = pendingFor(team.me.name, ...replies);
    total.textContent = pending.length || "";
    return pending.length ? list(pending, (each) => line(team, each)) : empty("check", "Nothing is stuck on you");
  });
  return card("Waiting on you", body, total);
}

function line(team, { kind, item }) {
  const [symbol, title, reason] = SUMMARIES[kind](item);
  const id = item.id ?? item.name;
  const open = () => OPENERS[kind](team, id);
  return row(`pending-${kind}-${id}`, open, h("span.symbol.warn", icon(symbol)), lines(title, facts(reason)));
}
