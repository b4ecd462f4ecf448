// What the safety net inferred from conversations. None of it binds anyone until a person confirms it.

import { h } from "../ui/dom.js";
import { action } from "../ui/forms.js";
import { card, empty, facts, lines } from "../ui/parts.js";
import { region, unfolding } from "../ui/region.js";
import { when } from "../ui/time.js";
import { capital } from "../ui/words.js";

export function proposalsCard(live, everywhere) {
  const list = unfolding("proposals", 4);
  const total = h("span.total");
  const body = region([live.source("proposal_list", { everywhere })], (reply) => {
    total.textContent = reply.total || "";
    if (reply.total) return list(reply.proposals, (proposal) => entry(live, proposal));
    return empty("check", "Nothing to confirm", "What was said in a session and not saved is proposed here.");
  });
  return card("Proposals", body, total);
}

function entry(live, { id, kind, title, reason, quote, author, repo, time }) {
  const settle = (label, confirm, kind) =>
    action(label, async (key) => (await live.write("proposal_settle", { id, confirm }, key)).summary, {
      kind,
      key: `${label}-${id}`,
    });
  return h(
    "article.proposal",
    { "aria-label": title },
    lines(title, facts(capital(kind), author, repo, when(time))),
    reason && h("p.prose", reason),
    quote && h("blockquote", h("p.prose", quote)),
    h("div.tools", settle("Confirm", true, "primary"), settle("Drop", false)),
  );
}
