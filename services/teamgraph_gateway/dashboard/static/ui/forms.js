// Forms that keep what was typed when a call fails, and take effect once however often they are sent.

import { toast } from "./dialogs.js";
import { fill, h } from "./dom.js";
import { button, notice } from "./parts.js";

export const field = (label, control, hint = "") =>
  h("label.field", h("span", label), control, hint && h("small", hint));

/** Each option is a value, or a value and its label. */
export const select = (attributes, options, chosen = undefined) =>
  h(
    "select",
    attributes,
    options
      .map((option) => [option].flat())
      .map(([value, label = value]) => h("option", { value, selected: value === chosen }, label)),
  );

/** `send` takes the values that are not empty, and an idempotency key. */
export function form(label, fields, send) {
  let key = newKey();
  const failure = h("div.failure");
  const submit = h("button.button.primary", label);
  const element = h("form.form", fields, failure, h("footer", submit));
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (submit.ariaDisabled === "true") return;
    submit.ariaDisabled = "true";
    try {
      await send(Object.fromEntries([...new FormData(element)].filter(([, value]) => value.trim())), key);
      key = newKey();
      fill(failure);
      element.querySelectorAll("textarea").forEach((area) => (area.value = ""));
    } catch (error) {
      fill(failure, notice(error.message, "bad"));
    }
    submit.ariaDisabled = "false";
  });
  element.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) element.requestSubmit();
  });
  return element;
}

/** A button for a write that needs no form. `send` takes an idempotency key, and returns what to tell the person. */
export function action(label, send, options = {}) {
  const key = newKey();
  return button(label, async () => toast(await send(key).catch((error) => error.message)), options);
}

// `crypto.randomUUID` is missing on plain HTTP beyond localhost.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
