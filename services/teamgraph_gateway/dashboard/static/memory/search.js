// The search form, and its hits with the reasons for their rank.

import { setParams } from "../routes.js";
import { fill, h } from "../ui/dom.js";
import { pluralize } from "../ui/format.js";
import { select } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { badge, card, empty, facts, notice } from "../ui/parts.js";
import { hitTitle, kindBadge, KINDS } from "./kinds.js";

const HITS = 20;
const SIGNALS = {
  keyword: ["Words", 275],
  vector: ["Meaning", 175],
  graph: ["Links", 65],
  pagerank: ["Centrality", 335],
  prior: ["Prior", 230],
};

export function searchPanel(live, params, explorer) {
  const query = h("input", {
    type: "search",
    value: params.get("q") ?? "",
    placeholder: "Ask a question, or name a symbol",
    "aria-label": "Search memory",
    "aria-keyshortcuts": "/",
  });
  const kinds = [["", "Everything"], ...Object.entries(KINDS).map(([kind, { plural }]) => [kind, plural])];
  const kind = select({ "aria-label": "Kind", onchange: () => search(true) }, kinds, params.get("kind"));
  const [body, total] = [h("div.region"), h("small")];
  let latest = 0;

  async function search(opensGraph) {
    const [requestId, words] = [++latest, query.value.trim()];
    if (opensGraph) setParams({ ...(words && { q: words }), ...(kind.value && { kind: kind.value }) });
    total.textContent = "";
    body.ariaBusy = String(Boolean(words || kind.value));
    if (!words && !kind.value) return fill(body, placeholderHint());
    const args = { query: words, kinds: kind.value, limit: HITS, explain: true };
    const reply = await live.read("memory_search", args).catch((error) => ({ error }));
    if (requestId !== latest) return;
    body.ariaBusy = "false";
    if (reply.error) return fill(body, notice(reply.error.message, "bad"));
    total.textContent = pluralize(reply.hits.length, "hit");
    fill(
      body,
      reply.notices?.map((text) => notice(text)),
      hits(reply.hits, explorer),
    );
    if (opensGraph && reply.hits.length) explorer.start(reply.hits[0].id, { reveal: false });
  }

  const onsubmit = (event) => {
    event.preventDefault();
    search(true);
  };
  search(!params.has("node"));
  return {
    form: h(
      "form.search",
      { role: "search", onsubmit },
      h("label", icon("search"), query),
      kind,
      h("button.button.primary", "Search"),
    ),
    results: card("Results", body, total),
  };
}

const placeholderHint = () => empty("search", "Search the team's memory", "Each hit shows why it ranked where it did.");

function hits(found, explorer) {
  if (!found.length)
    return empty("search", "Nothing found", "Try other words. `teamgraph index` adds the repository's code.");
  return h(
    "div.list.hits",
    found.map((hit) => entry(hit, explorer)),
  );
}

function entry(hit, explorer) {
  const place = hit.path && (hit.start_line ? `${hit.path}:${hit.start_line}` : hit.path);
  return h(
    "article.hit",
    h(
      "header",
      kindBadge(hit),
      h("button.title", { type: "button", onclick: () => explorer.start(hit.id) }, hitTitle(hit)),
    ),
    facts(
      place ?? hit.commit,
      hit.pull_request && `pull request #${hit.pull_request}`,
      hit.speaker ?? hit.author,
      hit.age && `${hit.age} old`,
      hit.lane && `lane ${hit.lane}`,
      `score ${hit.score.toFixed(2)}`,
    ),
    hit.stale && badge(`Stale: ${hit.stale}`, "warn"),
    hit.reverted_by && notice(`Reverted by ${hit.reverted_by}`),
    hit.reverts && notice(`Reverts ${hit.reverts}`),
    hit.preceded_by?.map(nearbyTurn),
    excerpt(hit) !== hit.title && h(hit.kind === "code" ? "pre.excerpt" : "p.excerpt", excerpt(hit)),
    hit.followed_by?.map(nearbyTurn),
    hit.files && facts(...hit.files, hit.more_files && `and ${hit.more_files} more`),
    reasons(hit),
  );
}

const nearbyTurn = (turn) => h("p.excerpt", h("b", `${turn.speaker}: `), excerpt(turn));

/** Returns the text without blank lines, and without a first line that only repeats the title. */
function excerpt({ title, text }) {
  const lines = text.split("\n").filter((line) => line.trim());
  return lines.slice(lines.length > 1 && lines[0] === title ? 1 : 0).join("\n");
}

function reasons({ signals = {} }) {
  const shares = Object.entries(signals)
    .filter(([, share]) => share > 0)
    .sort(([, a], [, b]) => b - a);
  if (!shares.length) return undefined;
  const hue = (signal) => SIGNALS[signal][1];
  return h(
    "div.reasons",
    { role: "group", "aria-label": "Why it ranked" },
    h(
      "div.shares",
      shares.map(([signal, share]) => h("i", { "--hue": hue(signal), "--share": share })),
    ),
    shares.map(([signal, share]) =>
      h("span.pulse.hued", { "--hue": hue(signal) }, `${SIGNALS[signal][0]} ${Math.round(100 * share)}%`),
    ),
  );
}
