// Workflow runs, each with a diagram of its steps.

import { openDrawer, toast } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { capitalize, formatTokens, humanize, pluralize } from "../ui/format.js";
import { field, form } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { badge, card, definitions, empty, facts, notice, timeline } from "../ui/parts.js";
import { expandableList, region } from "../ui/region.js";
import { relativeTime } from "../ui/time.js";

const TONES = { running: "accent", blocked: "warn", finished: "good", cancelled: "quiet" };
const EVENT_TONES = {
  approved: "good",
  done: "good",
  rejected: "bad",
  outdated: "warn",
  blocked: "warn",
  unblocked: "accent",
  verified: "good",
  committed: "good",
  landed: "good",
  claimed: "warn",
  reopened: "warn",
  failed: "bad",
};
// These happen to the run as a whole, so their title names no step.
const RUN_EVENTS = new Set([
  "started",
  "assigned",
  "prepared",
  "committed",
  "shelved",
  "reopened",
  "pull_request",
  "landed",
]);
const JOBS = { prepare: "its worktree", verify: "evidence", commit: "its commit", shelve: "its work to be put away" };

export function runsCard(team) {
  const list = expandableList("runs", 3);
  const none = () =>
    empty("run", "No runs yet", "`teamgraph run start TITLE` takes a change through the team's steps.");
  return card(
    "Workflow runs",
    region([team.runs], ({ runs }) => (runs.length ? list(runs, (run) => summary(team, run)) : none())),
  );
}

export function openRun(team, id) {
  openDrawer(`Run ${id}`, ({ closed }) => {
    const source = team.live.source("workflow", { id }, { inLog: true, until: closed });
    const unblocking = unblockForm(team, id);
    unblocking.hidden = true;
    const head = region([source], ({ runs: [run] }) => {
      unblocking.hidden = run.status !== "blocked";
      return details(run, team.me);
    });
    return [
      head,
      unblocking,
      h("h3", "History"),
      region([source], ({ runs: [run] }) => timeline(run.history.map(event))),
    ];
  });
}

const summary = (team, run) =>
  h(
    "article.run",
    h(
      "header",
      h("button.title", { type: "button", key: `run-${run.id}`, onclick: () => openRun(team, run.id) }, run.title),
      facts(`Run ${run.id}`, run.branch, awaited(run) && `waits for ${awaited(run)}`, relativeTime(run.updated)),
      status(run),
    ),
    steps(run),
  );

const awaited = (run) => run.waiting_for?.join(", ") ?? JOBS[run.job];

function status(run) {
  if (run.ready_to_land) return badge("Ready to land", "accent");
  return badge(run.landed ? "Landed" : capitalize(run.status), TONES[run.status]);
}

const steps = (run) =>
  h(
    "ol.steps",
    { class: TONES[run.status] },
    run.steps.map((each, index) => step(run, each, index)),
  );

function step(run, { name, roles, state, rounds_used }, index) {
  const mark =
    state === "done" ? icon("check") : state === "current" && run.status === "blocked" ? icon("pause") : index + 1;
  const rejections = rounds_used ? `, sent back ${pluralize(rounds_used, "time")}` : "";
  return h(
    "li",
    { class: state, "aria-current": state === "current" && "step", title: `${name}: ${state}${rejections}` },
    h("span.mark", mark, Boolean(rounds_used) && h("span.rounds", `↺${rounds_used}`)),
    h("span.name", name),
    h("small", roles.join(", ")),
  );
}

function details(run, me) {
  const isMine = run.status === "running" && run.waiting_for?.includes(me.name);
  return [
    h("p.headline", run.title),
    run.problem && notice(run.problem),
    // An approval binds the files of a checkout, which a browser does not have.
    isMine && notice(`This step is yours. In the repository, run \`teamgraph run complete ${run.id} ${run.step}\`.`),
    run.ready_to_land && notice(`To land it, run \`teamgraph run land ${run.id}\` in the repository.`, "accent"),
    steps(run),
    definitions([
      ["Status", status(run)],
      ["Workflow", run.workflow],
      ["Started by", run.owner],
      ["Waits for", awaited(run)],
      ["Branch", run.branch && h("code", run.branch)],
      ["Worktree", run.worktree && h("code", run.worktree)],
      ["Changed", run.changed?.join(", ")],
      ["Commit", run.commit && h("code", run.commit.slice(0, 12))],
      ["Landed as", run.landed && h("code", run.landed.slice(0, 12))],
      ["Pull request", run.pull_request],
      ["Evidence", listed(currentEvidence(run).map(describeEvidence))],
      ["Look closely at", listed(run.warnings ?? [])],
      ["Tokens", run.tokens && listed([formatTokens(run.tokens), ...run.usage.map(describeUsage)])],
    ]),
  ];
}

const listed = (texts) => texts.length > 0 && texts.map((text) => h("div", text));

/** The latest evidence of each command on the run's content. */
function currentEvidence({ evidence = [], content }) {
  const current = evidence.filter((each) => each.content === content);
  return [...new Map(current.map((each) => [each.command, each])).values()];
}

function describeEvidence({ command, line, outcome, exit_code, duration_s, sandboxed }) {
  const exit = exit_code ? ` with exit code ${exit_code}` : "";
  const sandbox = line && !sandboxed ? ", without a sandbox" : "";
  return `${command}: ${humanize(outcome)}${exit}, ${duration_s.toFixed(1)} s${sandbox}`;
}

const describeUsage = (usage) => `${usage.step} by ${usage.agent}: ${formatTokens(usage)}`;

const event = ({ step, what, actor, time, note, file, stands_in_for }) => ({
  title: capitalize(RUN_EVENTS.has(what) ? humanize(what) : `${step} ${what}`),
  by: stands_in_for ? `${actor}, in place of ${stands_in_for.join(" and ")}` : actor,
  time: relativeTime(time),
  text: [note, file].filter(Boolean).join("\n"),
  tone: EVENT_TONES[what],
});

function unblockForm(team, id) {
  const note = field("What should they do differently?", h("textarea", { name: "note", rows: 2, maxlength: 4000 }));
  return form("Unblock", note, async (values, key) => {
    await team.live.write("run_unblock", { id, ...values }, key);
    toast(`Run ${id} goes on.`);
  });
}
