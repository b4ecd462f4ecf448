// The components that every view is made of. A tone is `accent`, `good`, `warn`, `bad` or `quiet`.

import { h } from "./dom.js";
import { formatNumber } from "./format.js";
import { icon } from "./icons.js";

const HUES = [275, 160, 245, 60, 200, 335, 25, 125, 305];

export const card = (title, body, ...tools) =>
  h("section.card", { "aria-label": title }, h("header", h("h2", title), tools), body);

export const badge = (text, tone = "quiet") => h("span.badge", { class: tone }, text);

export const button = (label, onclick, { symbol, kind = "", ...attributes } = {}) =>
  h("button.button", { type: "button", class: kind, onclick, ...attributes }, symbol && icon(symbol), label);

export const iconButton = (symbol, label, onclick) =>
  h("button.icon-button", { type: "button", "aria-label": label, title: label, onclick }, icon(symbol));

/** A clickable list row. */
export const row = (key, onclick, ...children) => h("button.row", { type: "button", key, onclick }, children);

export const lines = (first, ...rest) => h("span.lines", h("span.first", first), rest);

/** Shows short items side by side. Each is isolated, so that right-to-left text cannot reorder the others. */
export const facts = (...items) =>
  h(
    "span.facts",
    items.filter(Boolean).map((item) => h("bdi", item)),
  );

export const empty = (symbol, title, hint = "") =>
  h("div.empty", icon(symbol), h("strong", title), hint && h("p", withCode(hint)));

export const notice = (text, tone = "warn", ...tools) =>
  h("div.notice", { class: tone, role: tone === "bad" && "alert" }, icon("alert"), h("p", withCode(text)), tools);

export const figure = (label, value, hint = "", tone = "") =>
  h(
    "div.figure",
    { class: tone, role: "group", "aria-label": label },
    h("span", label),
    h("strong", typeof value === "number" ? formatNumber(value) : value),
    h("small", hint),
  );

export const definitions = (entries) =>
  h(
    "dl.definitions",
    entries.filter(([, value]) => value).map(([term, value]) => [h("dt", term), h("dd", value)]),
  );

/** Events in order, each `{ title, by, time, text, tone }`. */
export const timeline = (events) =>
  h(
    "ol.timeline",
    events.map(({ title, by, time, text, tone = "quiet" }) =>
      h("li", { class: tone }, lines(title, facts(by, time)), text && h("p.prose", text)),
    ),
  );

export function hueOf(name) {
  return HUES[[...name].reduce((sum, letter) => (sum * 41 + letter.codePointAt(0)) % 9973, 7) % HUES.length];
}

export function avatar(name) {
  const initials = [...name.replace(/^@|^teamgraph:/, "")].slice(0, 2).join("");
  return h("span.avatar", { "--hue": hueOf(name), "aria-hidden": "true" }, initials);
}

/** Messages and hints put commands between backticks. */
export const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));
