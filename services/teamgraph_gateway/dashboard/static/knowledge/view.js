// Knowledge: what the team has been told, and what keeps coming back.

import { href } from "../routes.js";
import { h } from "../ui/dom.js";
import { pluralize } from "../ui/format.js";
import { select } from "../ui/forms.js";
import { button, figure } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { giveFeedback } from "./feedback.js";
import { productsCard } from "./products.js";
import { proposalsCard } from "./proposals.js";
import { rulesCard } from "./rules.js";
import { violationsCard } from "./violations.js";

const POLL_MS = 5000;
const MAX_RULES = 2000;

export function knowledgeView({ live, me, params }) {
  const everywhere = params.has("everywhere");
  const rules = live.source("rule_list", { everywhere, limit: MAX_RULES });
  const health = live.source("knowledge_health", { scope: everywhere ? "global" : "repo" });
  const onchange = ({ target }) => (location.hash = href(live.project, "knowledge", target.value && { everywhere: 1 }));
  const scopes = [
    ["", "This project"],
    ["all", "All projects"],
  ];
  live.poll(POLL_MS);
  return {
    title: "Knowledge",
    about: "What the team has been told, and which feedback keeps coming back.",
    tools: [
      select({ "aria-label": "Whose rules", key: "reach", onchange }, scopes, everywhere ? "all" : ""),
      button("Give feedback", () => giveFeedback(live, me, rules.value?.rules ?? []), {
        symbol: "plus",
        kind: "primary",
        "aria-keyshortcuts": "f",
      }),
    ],
    body: [
      region([rules, health], headline),
      h(
        "div.columns",
        h("div.stack", rulesCard(live, rules), productsCard(live)),
        h("div.stack", violationsCard(live, everywhere), proposalsCard(live, everywhere)),
      ),
    ],
  };
}

function headline({ rules, total }, { counts, compliance, founder_repeat_feedback: founders }) {
  const recurring = rules.filter((rule) => rule.recurring).length;
  const gates = rules.filter((rule) => rule.level === "ci-gate").length;
  const fromFounders = founders.still_recurring ? `, ${founders.still_recurring} from founders` : "";
  return h(
    "div.figures.led",
    figure(
      "Still recurring",
      recurring,
      `Rules repeated and not yet resolved${fromFounders}`,
      recurring ? "bad" : "good",
    ),
    figure("Rules", total, `${pluralize(gates, "gate")} in CI`),
    figure("Broken this month", compliance.violated_this_month, `of ${pluralize(compliance.total_rules, "rule")}`),
    figure("Decisions", counts.decisions, `and ${pluralize(counts.constraints, "constraint")}`),
  );
}
