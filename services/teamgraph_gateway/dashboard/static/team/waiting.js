// The list of what waits for the person, each line leading to where it can be settled.

import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { card, empty, facts, lines, row } from "../ui/parts.js";
import { region, unfolding } from "../ui/region.js";
import { openDebate } from "./debates.js";
import { openRun } from "./runs.js";
import { stuckOn, SUMMARIES } from "./stuck.js";
import { openTask } from "./task.js";
import { composeMessage, openThread } from "./threads.js";

const OPENERS = { run: openRun, agent: composeMessage, request: openThread, debate: openDebate, task: openTask };

export function waitingCard(team) {
  const list = unfolding("waiting", 5);
  const total = h("span.total");
  const body = region([team.roster, team.requests, team.runs, team.debates, team.board], (...replies) => {
    const stuck = stuckOn(team.me.name, ...replies);
    total.textContent = stuck.length || "";
    return stuck.length ? list(stuck, (each) => line(team, each)) : empty("check", "Nothing is stuck on you");
  });
  return card("Waiting on you", body, total);
}

function line(team, { kind, item }) {
  const [symbol, title, reason] = SUMMARIES[kind](item);
  const id = item.id ?? item.name;
  const open = () => OPENERS[kind](team, id);
  return row(`stuck-${kind}-${id}`, open, h("span.symbol.warn", icon(symbol)), lines(title, facts(reason)));
}
