// The dialogs that add, show and edit a task.

import { openDialog, openDrawer, toast } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { capitalize, humanize } from "../ui/format.js";
import { field, form, select } from "../ui/forms.js";
import { definitions, timeline } from "../ui/parts.js";
import { region } from "../ui/region.js";
import { relativeTime } from "../ui/time.js";

const PRIORITIES = ["high", "medium", "low"].map((name) => [name, capitalize(name)]);
const UNCHANGED = ["", "As it is"];
// No agent can have this name, and an empty value means that the field was left alone.
const NOBODY = "(nobody)";

export function addTask(team) {
  const fields = [
    field("Title", h("input", { name: "title", required: true, maxlength: 500, autofocus: true })),
    field("Detail", h("textarea", { name: "detail", rows: 4, maxlength: 4000 })),
    h(
      "div.pair",
      field("Assign to", select({ name: "assignee" }, [["", "Whoever claims it"], ...teammates(team)])),
      field("Priority", select({ name: "priority" }, PRIORITIES, "medium")),
    ),
  ];
  openDialog("Add a task", ({ close }) =>
    form("Add", fields, async (values, key) => {
      const { id, note = "" } = await team.live.write("task_add", values, key);
      close();
      toast(`Task ${id} is on the board. ${note}`);
    }),
  );
}

export function openTask(team, id) {
  openDrawer(`Task ${id}`, ({ closed }) => {
    const source = team.live.source("task_list", { id }, { inLog: true, until: closed });
    return [
      region([source], ({ tasks: [task] }) => details(task)),
      changeForm(team, id),
      h("h3", "History"),
      region([source], ({ tasks: [task] }) => timeline(task.history.map(event))),
    ];
  });
}

const teammates = (team) => [...(team.roster.value?.agents ?? []).map((agent) => agent.name), team.me.name];

const numbers = (ids) => ids?.map((id) => `#${id}`).join(", ");

const event = ({ actor, time, text }) => ({ title: capitalize(text), by: actor, time: relativeTime(time) });

const details = (task) => [
  h("p.headline", task.title),
  task.detail && h("p.prose", task.detail),
  definitions([
    ["Status", task.status === "todo" ? "To do" : capitalize(humanize(task.status))],
    ["Assignee", task.assignee ?? "Nobody"],
    ["Priority", capitalize(task.priority)],
    ["Skill", task.skill],
    ["Waits for", numbers(task.waiting_on)],
    ["Part of", task.parent && `#${task.parent}`],
    ["Subtasks", numbers(task.subtasks)],
  ]),
];

function changeForm(team, id) {
  const statuses = [UNCHANGED, ["todo", "To do"], ["done", "Done"], ["cancelled", "Cancelled"]];
  const fields = [
    h(
      "div.pair",
      field("Assign to", select({ name: "assignee" }, [UNCHANGED, [NOBODY, "Nobody"], ...teammates(team)])),
      field("Priority", select({ name: "priority" }, [UNCHANGED, ...PRIORITIES])),
      field("Move to", select({ name: "status" }, statuses)),
    ),
    field("Note", h("textarea", { name: "note", rows: 2, maxlength: 2000 })),
  ];
  const element = form("Save", fields, async (values, key) => {
    if (!Object.keys(values).length) throw new Error("Choose a change, or write a note.");
    const changes = values.assignee === NOBODY ? { ...values, assignee: "" } : values;
    const { note = "" } = await team.live.write("task_update", { id, ...changes }, key);
    element.reset();
    toast(`Task ${id} is changed. ${note}`);
  });
  return element;
}
