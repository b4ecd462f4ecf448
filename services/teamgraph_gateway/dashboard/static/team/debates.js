// Debates, their arguments and their verdicts.

import { openDrawer, toast } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { capitalize } from "../ui/format.js";
import { action, field, form, select } from "../ui/forms.js";
import { badge, card, definitions, empty, facts, lines, notice, row, timeline } from "../ui/parts.js";
import { expandableList, region } from "../ui/region.js";
import { relativeTime } from "../ui/time.js";
import { isVerdictOverdue } from "./pending.js";

const TONES = { decided: "good", cancelled: "quiet", judging: "warn" };

export function debatesCard(team) {
  const list = expandableList("debates", 3);
  const none = () => empty("debate", "No debates yet", "Agents open one when they disagree.");
  return card(
    "Debates",
    region([team.debates], ({ debates }) => (debates.length ? list(debates, (each) => line(team, each)) : none())),
  );
}

export function openDebate(team, id) {
  openDrawer(`Debate ${id}`, ({ closed }) => {
    const source = team.live.source("debate", { id }, { inLog: true, until: closed });
    const participants = team.debates.value.debates.find((debate) => debate.id === id).participants;
    const judging = verdictForm(team, id, participants);
    judging.hidden = true;
    const body = region([source], ({ debates: [debate] }) => {
      judging.hidden = !debate.waiting_for.includes(team.me.name);
      return [isVerdictOverdue(debate) && judging.hidden && takeOver(team, debate), details(debate)];
    });
    return [body, judging];
  });
}

const phase = (debate) => badge(capitalize(debate.phase), TONES[debate.phase] ?? "accent");

const line = (team, debate) =>
  row(
    `debate-${debate.id}`,
    () => openDebate(team, debate.id),
    lines(
      debate.topic,
      debate.verdict && h("span.preview.response", debate.verdict.text),
      facts(debate.participants.join(" and "), `judged by ${debate.judge}`),
    ),
    phase(debate),
  );

const details = (debate) => [
  h("p.headline", debate.topic),
  debate.verdict && h("blockquote.good", h("strong", "Verdict"), h("p.prose", debate.verdict.text)),
  definitions([
    ["Phase", phase(debate)],
    ["Round", `${debate.round} of ${debate.rounds}`],
    ["Judge", debate.judge],
    ["Waits for", debate.waiting_for.join(", ")],
    ["Deadline", debate.deadline && relativeTime(debate.deadline)],
    ["Position chosen", debate.verdict?.chosen],
    ["Dissent", debate.verdict?.dissent?.map((each) => h("p.prose", `${each.author}: ${each.text}`))],
  ]),
  debate.arguments?.length ? [h("h3", "Arguments"), timeline(debate.arguments.map(argument))] : undefined,
];

function argument({ kind, author, target, agree, round, text }) {
  const verbs = {
    proposal: "proposes",
    revision: "revises",
    critique: `${agree ? "agrees" : "disagrees"} with ${target}`,
  };
  const tone = kind !== "critique" ? "accent" : agree ? "good" : "bad";
  return { title: `${author} ${verbs[kind]}`, by: `Round ${round}`, text, tone };
}

function takeOver(team, { id, judge }) {
  const appoint = async (key) => {
    await team.live.write("debate_appoint", { id, judge: team.me.name }, key);
    return `You are the judge of debate ${id}.`;
  };
  return notice(`${judge} has given no verdict in time.`, "warn", action("Judge it myself", appoint));
}

function verdictForm(team, id, participants) {
  const fields = [
    field("Your decision, and why", h("textarea", { name: "text", rows: 3, required: true, maxlength: 2000 })),
    field("Whose position won?", select({ name: "target" }, [["", "Nobody's"], ...participants])),
  ];
  return form("Decide", fields, async (values, key) => {
    await team.live.write("debate", { action: "verdict", id, ...values }, key);
    toast(`Debate ${id} is decided.`);
  });
}
