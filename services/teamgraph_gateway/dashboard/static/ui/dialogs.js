// Dialogs, drawers and toasts.

import { focusKey, h } from "./dom.js";
import { iconButton } from "./parts.js";

const TOAST_MS = 5000;
let toastTimer;

/** `content` takes `{ close, closed }`, where `closed` is an abort signal. */
export const openDialog = (title, content) => open("dialog.centred", title, content);
export const openDrawer = (title, content) => open("dialog.drawer", title, content);

export function closeDialogs() {
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
}

export function toast(text) {
  const element = document.getElementById("toast");
  element.togglePopover(false);
  element.togglePopover(true);
  element.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element.togglePopover(false), TOAST_MS);
}

function open(selector, title, content) {
  const closing = new AbortController();
  const opener = document.activeElement?.dataset.key;
  const close = () => dialog.close();
  const dialog = h(
    selector,
    { "aria-label": title },
    h("header", h("h2", title), iconButton("close", "Close", close)),
    h("div.content", content({ close, closed: closing.signal })),
  );
  dialog.addEventListener("close", () => {
    closing.abort();
    dialog.remove();
    // The browser gives the focus back only to the same element, which an update may have replaced.
    if (opener) focusKey(opener);
  });
  dialog.addEventListener("pointerdown", ({ target }) => {
    const hasDraft = [...dialog.querySelectorAll("input, textarea")].some((it) => it.value !== it.defaultValue);
    if (target === dialog && !hasDraft) close();
  });
  document.body.append(dialog);
  dialog.showModal();
}
