// The form for feedback, worded for someone who is not an engineer.

import { openDialog } from "../ui/dialogs.js";
import { fill, h } from "../ui/dom.js";
import { shorten } from "../ui/format.js";
import { field, form, select } from "../ui/forms.js";
import { button, empty, withCode } from "../ui/parts.js";

const ROLES = [
  ["founder", "Founder"],
  ["csm", "Customer success"],
  ["client", "Client"],
  ["user", "User"],
  ["engineer", "Engineer"],
];
const TOPICS = [
  ["design", "How it looks or feels"],
  ["business", "How the business works"],
  ["platform", "A device or platform"],
];

export function giveFeedback(live, me, rules) {
  openDialog("Give feedback", ({ close }) => {
    const content = h("div");
    const show = (...parts) => {
      fill(content, parts);
      content.querySelector("button").focus();
    };
    const send = async (values, key) => {
      const request = asRequest(values, rules);
      const reply = await live.write("knowledge_ingest", request, key);
      const thank = (last) => show(thanks(last), h("footer.tools", button("Done", close, { kind: "primary" })));
      if (reply.likely_repeats) show(askIfRepeat(live, reply, thank));
      else thank(reply);
    };
    fill(content, form("Send feedback", fields(me, rules), send));
    return content;
  });
}

function fields(me, rules) {
  const newRule = h(
    "fieldset",
    field(
      "What should always be true?",
      h("input", { name: "title", required: true, maxlength: 500, placeholder: "Prices always show two decimals" }),
      "One sentence. Agents are told it before they work on anything that it touches.",
    ),
    field("What is it about?", select({ name: "type" }, TOPICS)),
  );
  const onchange = ({ target }) => (newRule.disabled = newRule.hidden = Boolean(target.value));
  const earlier = [["", "No, it is new"], ...rules.map(({ id, title }) => [id, shorten(title, 90)])];
  return [
    field(
      "What did you notice?",
      h("textarea", { name: "feedback", rows: 3, required: true, autofocus: true }),
      "In your own words.",
    ),
    rules.length > 0 && field("Has it been said before?", select({ name: "repeat_of", onchange }, earlier)),
    newRule,
    h(
      "div.pair",
      field("Who says so?", h("input", { name: "source", required: true, maxlength: 200, value: me.person })),
      field("Their role", select({ name: "role" }, ROLES)),
    ),
  ];
}

function asRequest({ feedback, source, role, repeat_of, title, type }, rules) {
  const known = rules.find((rule) => rule.id === repeat_of);
  // A repeat can only raise and widen a rule. The lowest level and the narrowest scope leave both as they are.
  const rule = known
    ? { title: known.title, type: "business", severity: "nice-to-have", scope: "screen", repeat_of }
    : { title, type, severity: "should" };
  return { feedback, source, role, rules: [rule] };
}

function askIfRepeat(live, reply, thank) {
  const options = [
    ["", "No, it is something else"],
    ...reply.likely_repeats.map((each) => [each.repeat_of, each.existing_title]),
  ];
  const question = field(
    "It is saved. Does it say the same as an earlier rule?",
    select({ name: "repeat_of" }, options, options[1][0]),
  );
  return form("Continue", question, async ({ repeat_of }, key) => {
    const merge = { rules: [{ id: reply.rule_ids[0], repeat_of }] };
    thank(repeat_of ? await live.write("knowledge_ingest", merge, key) : reply);
  });
}

function thanks({ repeat_details: [repeat], notices }) {
  const outcome = repeat
    ? `This has now come up ${repeat.repeat_count} times, and the rule counts for more each time.`
    : "It is now one of the team's rules. If it has to be said again, it becomes stricter.";
  const warning =
    notices?.some((text) => text.includes("hold up every change")) &&
    h(
      "p.prose",
      "Nothing can check this rule yet, and it names no files. As a gate in CI it holds up every change, " +
        "so ask an engineer to narrow it.",
    );
  const technical =
    notices &&
    h(
      "details",
      h("summary", "Notes for engineers"),
      notices.map((text) => h("p", withCode(text))),
    );
  return [empty("check", "Thank you", outcome), warning, technical];
}
