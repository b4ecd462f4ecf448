// A rule's enforcement level, as a badge or a tone.

import { badge } from "../ui/parts.js";

const LEVELS = { "ci-gate": ["CI gate", "bad"], must: ["Must", "accent"], should: ["Should", "quiet"] };

const level = (rule) => LEVELS[rule.enforcement] ?? LEVELS[rule.severity] ?? ["Nice to have", "quiet"];

export const levelTone = (rule) => level(rule)[1];
export const levelBadge = (rule) => badge(...level(rule));
