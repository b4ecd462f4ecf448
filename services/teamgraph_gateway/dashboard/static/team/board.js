// The board: a column for each state, with a filter.

import { h } from "../ui/dom.js";
import { formatNumber } from "../ui/format.js";
import { avatar, badge, card, empty } from "../ui/parts.js";
import { expandableList, region } from "../ui/region.js";
import { openTask } from "./task.js";

const isClosed = (task) => task.status === "done" || task.status === "cancelled";
const COLUMNS = [
  ["To do", "quiet", (task) => task.status === "todo" && !task.waiting_on],
  ["In progress", "accent", (task) => task.status === "in_progress"],
  ["Held up", "warn", (task) => task.status === "blocked" || (task.status === "todo" && task.waiting_on)],
  ["Closed", "good", isClosed],
];

export function boardCard(team) {
  const lists = COLUMNS.map(([name]) => expandableList(name, 5));
  const filter = h("input.filter", { type: "search", placeholder: "Filter", "aria-label": "Filter tasks" });
  const body = region([team.board], ({ tasks }) => {
    filter.hidden = !tasks.length;
    if (!tasks.length)
      return empty("task", "The board is empty", "Add a task, and it wakes the agent that you give it to.");
    const matching = tasks.filter(matches(filter.value));
    return h(
      "div.board",
      COLUMNS.map((each, index) => column(team, each, matching, lists[index])),
    );
  });
  filter.addEventListener("input", body.redraw);
  return card("Board", body, filter);
}

function matches(query) {
  const words = query.toLowerCase().split(/\s+/);
  return ({ id, title, assignee = "", skill = "" }) => {
    const text = `#${id} ${title} ${assignee} ${skill}`.toLowerCase();
    return words.every((word) => text.includes(word));
  };
}

function column(team, [name, tone, belongs], tasks, list) {
  const own = tasks.filter(belongs);
  return h(
    "section",
    { "aria-label": name },
    h("h3", h("span.pulse", { class: tone }, name), h("small", formatNumber(own.length))),
    list(own, (task) => taskCard(team, task)),
  );
}

const taskCard = (team, task) =>
  h(
    "button.task",
    { type: "button", class: task.status, key: `task-${task.id}`, onclick: () => openTask(team, task.id) },
    h("span.title", task.title),
    h(
      "span.foot",
      h("small", `#${task.id}`),
      task.priority === "high" && !isClosed(task) && badge("High", "bad"),
      task.waiting_on && badge(`After #${task.waiting_on[0]}${task.waiting_on.length > 1 ? "…" : ""}`),
      task.assignee && h("span.holder", avatar(task.assignee), h("span", task.assignee)),
    ),
  );
