// Workflow runs, each with a diagram of its steps.

import { openDrawer, toast } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { capitalize, pluralize } from "../ui/format.js";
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
};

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
      facts(`Run ${run.id}`, run.waiting_for && `waits for ${run.waiting_for.join(", ")}`, relativeTime(run.updated)),
      badge(capitalize(run.status), TONES[run.status]),
    ),
    steps(run),
  );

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
    steps(run),
    definitions([
      ["Status", badge(capitalize(run.status), TONES[run.status])],
      ["Workflow", run.workflow],
      ["Started by", run.owner],
      ["Waits for", run.waiting_for?.join(", ")],
      ["Changed", run.changed?.join(", ")],
      ["Commit", run.commit && h("code", run.commit.slice(0, 12))],
    ]),
  ];
}

const event = ({ step, what, actor, time, note, file }) => ({
  title: what === "started" ? "Started" : `${capitalize(step)} ${what}`,
  by: actor,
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
