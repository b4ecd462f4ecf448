// Rules and decisions inferred from conversations. None is enforced until a person confirms it.

import { h } from "../ui/dom.js";
import { capitalize } from "../ui/format.js";
import { action } from "../ui/forms.js";
import { card, empty, facts, lines } from "../ui/parts.js";
import { expandableList, region } from "../ui/region.js";
import { relativeTime } from "../ui/time.js";

export function proposalsCard(live, everywhere) {
  const list = expandableList("proposals", 4);
  const total = h("span.total");
  const body = region([live.source("proposal_list", { everywhere })], (reply) => {
    total.textContent = reply.total || "";
    if (reply.total) return list(reply.proposals, (proposal) => entry(live, proposal));
    return empty("check", "Nothing to confirm", "What was said in a session and not saved is proposed here.");
  });
  return card("Proposals", body, total);
}

function entry(live, { id, kind, title, reason, quote, author, repo, time, source, paths, repeats_title }) {
  const settle = (label, confirm, kind) =>
    action(label, async (key) => (await live.write("proposal_settle", { id, confirm }, key)).summary, {
      kind,
      key: `${label}-${id}`,
    });
  return h(
    "article.proposal",
    { "aria-label": title },
    lines(title, facts(capitalize(kind), author, repo, source, relativeTime(time))),
    repeats_title && h("p.prose", `Confirming it counts as a repeat of “${repeats_title}”.`),
    paths?.length > 0 && h("p.prose", "Only in ", h("code", paths.join(" "))),
    reason && h("p.prose", reason),
    quote && h("blockquote", h("p.prose", quote)),
    h("div.tools", settle("Confirm", true, "primary"), settle("Drop", false)),
  );
}
