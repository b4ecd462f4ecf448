// A part of the page that renders some sources: a placeholder while they load, then their content or an error.

import { fill, h } from "./dom.js";
import { formatNumber } from "./format.js";
import { button, notice } from "./parts.js";

const PAGE_SIZE = 50;

/**
 * `render` takes each source's reply. `until` is for sources that outlive the element.
 * The element's `redraw` is for when something else that it shows has changed.
 */
export function region(sources, render, until = undefined) {
  const element = h("div.region");
  element.redraw = () => {
    const error = sources.find((source) => source.error)?.error;
    const isLoaded = sources.every((source) => source.value);
    // When the gateway is unreachable, the frame says so once.
    const failure = error && !(isLoaded && error.code === "unreachable") && failed(error, sources);
    element.ariaBusy = String(!isLoaded && !error);
    fill(element, failure, isLoaded ? render(...sources.map((source) => source.value)) : !error && loading());
  };
  for (const source of sources) source.addEventListener("change", element.redraw, { signal: until });
  element.redraw();
  return element;
}

/** Returns a function that draws the start of a long list, and remembers how far the reader has expanded it. */
export function expandableList(name, initialLimit) {
  let limit = initialLimit;
  return function list(items, render) {
    const element = h("div.list");
    const expand = () => {
      const next = limit;
      limit += PAGE_SIZE;
      draw();
      const first = element.children[next];
      (first.querySelector("button") ?? first).focus();
    };
    const more = () =>
      button(`${formatNumber(items.length - limit)} more`, expand, { kind: "more", key: `more-${name}` });
    const draw = () => fill(element, items.slice(0, limit).map(render), items.length > limit && more());
    draw();
    return element;
  };
}

const loading = () => h("div.loading", { role: "img", "aria-label": "Loading" }, h("i"), h("i"), h("i"));

const failed = (error, sources) =>
  notice(
    error.message,
    "bad",
    button("Try again", () => sources.forEach((source) => source.refresh())),
  );
