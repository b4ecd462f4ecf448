// Single-key shortcuts. An element declares its own in `aria-keyshortcuts`, and the key clicks or focuses it.

import { openDialog } from "../ui/dialogs.js";
import { h } from "../ui/dom.js";
import { definitions } from "../ui/parts.js";

const HELP = [
  ["1 2 3 4", "Team, Knowledge, Memory, Health"],
  ["0", "All projects"],
  ["m", "Send a message, in Team"],
  ["t", "Add a task, in Team"],
  ["f", "Give feedback, in Knowledge"],
  ["/", "Search, in Memory"],
  ["Enter", "Open what has the focus, or expand a node"],
  ["Ctrl Enter", "Send a form"],
  ["Esc", "Close, or leave a field"],
  ["?", "This list"],
];

export function onShortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
  if (event.target.matches("input, textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const target = document.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
  if (!target) return;
  event.preventDefault();
  target.focus();
  target.click();
}

export function showShortcuts() {
  const keys = (names) => names.split(" ").map((name) => h("kbd", name));
  openDialog("Keyboard", () => definitions(HELP.map(([names, meaning]) => [keys(names), meaning])));
}
