// The pages shown before sign-in.

import { signIn } from "../api.js";
import { h } from "../ui/dom.js";
import { field, form } from "../ui/forms.js";
import { button, notice } from "../ui/parts.js";

export const brand = () => h("div.brand", h("img", { src: "dashboard/icon.svg", alt: "" }), h("span", "Teamgraph"));

const signInLayout = (...content) => h("main.sign-in", h("div.card", brand(), content));

export function signInPage(problem, enter) {
  const token = h("input", { name: "token", type: "password", required: true, autocomplete: "off", maxlength: 200 });
  return signInLayout(
    h("h1", "Sign in"),
    problem && notice(problem),
    h("p", "Run this on a machine where you are logged in. It opens a link that works once."),
    h("pre.command", "teamgraph dashboard"),
    form("Sign in", field("Or paste your login token", token), (values) => signIn(values).then(enter)),
  );
}

export const unavailablePage = (error, enter) =>
  signInLayout(h("h1", "Not available"), notice(error.message, "bad", button("Try again", enter)));
