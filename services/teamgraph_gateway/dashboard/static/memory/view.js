// Memory: search, the graph around a hit, and what agents were given with their prompts.

import { h } from "../ui/dom.js";
import { Explorer } from "./explorer.js";
import { recallsCard } from "./recalls.js";
import { searchPanel } from "./search.js";

const POLL_MS = 5000;

export function memoryView({ live, params }) {
  const explorer = new Explorer(live);
  const search = searchPanel(live, params, explorer);
  if (params.has("node")) explorer.start(params.get("node"));
  live.poll(POLL_MS);
  return {
    title: "Memory",
    about: "Code, documents, notes, conversations and team knowledge, as the agents find them.",
    body: [
      search.form,
      h("div.columns.mirrored", search.results, h("div.stack", explorer.element, recallsCard(live, explorer))),
    ],
  };
}
