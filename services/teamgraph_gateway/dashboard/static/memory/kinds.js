// The kinds of hit and the labels of nodes, in colours that agree.

import { h } from "../ui/dom.js";
import { capitalize } from "../ui/format.js";
import { hueOf } from "../ui/parts.js";

export const KINDS = {
  code: { plural: "Code", hue: 245, labels: ["Chunk"] },
  doc: { plural: "Documents", hue: 200, labels: ["File", "Module"] },
  commit: { plural: "Commits", hue: 295, labels: ["Commit"] },
  note: { plural: "Notes", hue: 85, labels: ["Note", "Topic"] },
  conversation: { plural: "Conversations", hue: 335, labels: ["Turn", "Session", "Feedback"] },
  decision: { plural: "Decisions", hue: 160, labels: ["Decision"] },
  constraint: { plural: "Constraints", hue: 55, labels: ["Constraint", "Violation"] },
  rule: { plural: "Rules", hue: 25, labels: ["Rule", "DesignRule", "PlatformRule"] },
};

export const labelHue = (label) =>
  Object.values(KINDS).find(({ labels }) => labels.includes(label))?.hue ?? hueOf(label);

export const coloredBadge = (text, hue) => h("span.badge.hued", { "--hue": hue }, text);

export const kindBadge = ({ kind }) => coloredBadge(capitalize(kind), KINDS[kind].hue);

export const hitTitle = (hit) => hit.title ?? hit.path ?? hit.text.trim().split("\n")[0];
