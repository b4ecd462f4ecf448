// The project's mail, with each request and its response as one thread.

import { openDialog, openDrawer, toast } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { field, form, select } from "../ui/forms.js";
import { avatar, badge, card, empty, facts, row } from "../ui/parts.js";
import { expandableList, region } from "../ui/region.js";
import { relativeTime } from "../ui/time.js";

const MAX_MESSAGE_LENGTH = 32_000;
const isOpen = ({ kind, state }) => kind === "request" && (state === "stored" || state === "read");
const isAutomatic = ({ sender }) => sender.startsWith("teamgraph:");
const FILTERS = {
  "All threads": () => true,
  "Open requests": isOpen,
  "By teammates": (message) => !isAutomatic(message),
};

export function threadsCard(team) {
  const list = expandableList("threads", 4);
  const filter = select({ class: "filter", "aria-label": "Which messages" }, Object.keys(FILTERS));
  const body = region([team.messages], ({ messages }) => {
    const threads = newestFirst(messages).filter(({ first }) => FILTERS[filter.value](first));
    if (threads.length) return list(threads, (thread) => line(team, thread));
    return empty("message", messages.length ? "None of these" : "No messages yet");
  });
  filter.addEventListener("change", body.redraw);
  return card("Messages", body, filter);
}

export function composeMessage(team, to = undefined) {
  const agents = (team.roster.value?.agents ?? []).map((agent) => agent.name);
  const fields = [
    field("To", select({ name: "to" }, [...agents, ["all", "Everyone, as a notice"]], to)),
    field(
      "Message",
      h("textarea", { name: "text", rows: 6, required: true, maxlength: MAX_MESSAGE_LENGTH, autofocus: true }),
    ),
  ];
  openDialog("Send a message", ({ close }) =>
    form("Send", fields, async (values, key) => {
      const sent = await team.live.write("message_send", values, key);
      close();
      toast(sent.note ?? `Sent to ${sent.to}.`);
    }),
  );
}

export function openThread(team, id) {
  openDrawer(`Message ${id}`, ({ closed }) => {
    const messageSource = (id) => team.live.source("message_status", { id }, { inLog: true, until: closed });
    const replying = replyForm(team, id);
    let response;
    replying.hidden = true;
    const thread = region([messageSource(id)], ({ messages: [first] }) => {
      replying.hidden = !isOpen(first) || first.to !== team.me.name || isAutomatic(first);
      if (first.response)
        response ??= region([messageSource(first.response)], ({ messages }) => messages.map(messageBody));
      return [messageBody(first), response];
    });
    return [thread, replying];
  });
}

function newestFirst(messages) {
  const byId = new Map(messages.map((message) => [message.id, message]));
  return messages
    .filter((message) => !byId.has(message.reply_to))
    .map((first) => ({ first, last: byId.get(first.response) ?? first }))
    .sort((a, b) => b.last.id - a.last.id);
}

const shortName = (name) => name.replace(/^teamgraph:/, "");

const heading = (message) =>
  h(
    "span.heading",
    h("strong", `${shortName(message.sender)} → ${shortName(message.to)}`),
    facts(relativeTime(message.time)),
    isOpen(message) && badge(message.state === "stored" ? "Unread" : "Open", "accent"),
    message.state === "answered" && badge("Answered", "good"),
  );

const line = (team, { first, last }) =>
  row(
    `message-${first.id}`,
    () => openThread(team, first.id),
    avatar(first.sender),
    h(
      "span.lines",
      heading(first),
      h("span.preview", first.text),
      last !== first && h("span.preview.response", last.text),
    ),
  );

const messageBody = (message) =>
  h(
    "article.letter",
    avatar(message.sender),
    h("div.lines", heading(message), h("p.prose", message.text), message.file && h("code", message.file)),
  );

function replyForm(team, id) {
  const text = h("textarea", { name: "text", rows: 4, required: true, maxlength: MAX_MESSAGE_LENGTH });
  return form("Answer", field("Your answer", text), async (values, key) => {
    const sent = await team.live.write("message_send", { reply_to: id, ...values }, key);
    toast(sent.note ?? `Sent to ${sent.to}.`);
  });
}
