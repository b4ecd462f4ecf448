// A rule's checks, in plain words. Patterns, globs and commands are shown as code, and never read as markup.

import { h } from "../ui/dom.js";

const code = (value) => h("code", typeof value === "string" ? value : JSON.stringify(value));

const anyOf = (values) => values.flatMap((value, index) => (index ? [" or ", code(value)] : [code(value)]));

const SENTENCES = {
  line: ({ forbid, require, when }) => [
    forbid && ["No new line may match ", anyOf(forbid), ". "],
    require && [
      when ? ["A file that gains a line matching ", code(when)] : "Each changed file",
      " needs a line that matches ",
      code(require),
      ".",
    ],
  ],
  code: ({ language, forbid }) => [`No new ${language ? `${language} ` : ""}code may match `, anyOf(forbid), "."],
  import: ({ forbid }) => ["No new import may lead to ", anyOf(forbid), "."],
  together: ({ needs }) => ["A change to these files must also change ", anyOf(needs), "."],
  frozen: ({ unless }) => [
    "Agents may not edit these files.",
    unless && [" They may be merged only together with a change to ", anyOf(unless), "."],
  ],
  command: ({ forbid, instead }) => [
    "Agents may not run ",
    anyOf(forbid),
    ".",
    instead && [" They are told to use ", code(instead), "."],
  ],
  commit: ({ forbid, require }) => [
    forbid && ["No commit message may match ", anyOf(forbid), ". "],
    require && ["Each commit message must match ", code(require), "."],
  ],
  run: ({ command }) => ["The project's command ", code(command), " must pass."],
  ask: ({ question, blocks }) => [
    `A model is asked: “${question}” `,
    blocks ? "Its answer can block a change." : "Its answer only warns.",
  ],
};

/** Return a paragraph for each check, or nothing for a rule without any. */
export const checkList = (checks) =>
  checks?.length > 0 &&
  checks.map((check) =>
    h("p.check", SENTENCES[check.kind](check), check.paths && [" Only in ", code(check.paths.join(" ")), "."]),
  );
