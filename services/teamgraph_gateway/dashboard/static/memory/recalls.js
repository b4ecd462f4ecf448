// What the prompt hook injected into each agent's prompts.

import { fill, h } from "../ui/dom.js";
import { select } from "../ui/forms.js";
import { avatar, card, empty, facts } from "../ui/parts.js";
import { expandableList, region } from "../ui/region.js";
import { relativeTime } from "../ui/time.js";
import { hitTitle, kindBadge } from "./kinds.js";

const RECALLS = 50;

export function recallsCard(live, explorer) {
  const list = expandableList("recalls", 4);
  const chooser = h("span");
  let chosen = "";
  const onchange = ({ target }) => {
    chosen = target.value;
    body.redraw();
  };
  const body = region([live.source("memory_recent_recalls", { limit: RECALLS })], ({ recalls }) => {
    if (!recalls.length)
      return empty("message", "Nothing yet", "When memory bears on an agent's prompt, what it was given shows here.");
    const agents = [...new Set([chosen, ...recalls.map((recall) => recall.agent)])].filter(Boolean).sort();
    fill(
      chooser,
      select(
        { class: "filter", "aria-label": "Agent", key: "agent", onchange },
        [["", "Every agent"], ...agents],
        chosen,
      ),
    );
    return list(
      recalls.filter(({ agent }) => !chosen || agent === chosen),
      (recall) => entry(recall, explorer),
    );
  });
  return card("Injected into prompts", body, chooser);
}

function entry({ agent, time, hits }, explorer) {
  const line = (hit) =>
    h(
      "button.given",
      { type: "button", key: `${agent}-${time}-${hit.id}`, title: hit.text, onclick: () => explorer.start(hit.id) },
      kindBadge(hit),
      h("span.preview", hitTitle(hit)),
    );
  const given = hits.length ? hits.map(line) : h("small", "Entries that are private, or have gone since.");
  return h(
    "div.row",
    avatar(agent),
    h("div.lines", h("span.heading", h("strong", agent), facts(relativeTime(time))), given),
  );
}
