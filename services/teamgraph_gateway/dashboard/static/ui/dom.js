// Building elements. A string only ever becomes a text node or an attribute's value, and never markup.

const SVG = "http://www.w3.org/2000/svg";

/** `h("a.button", { href, onclick }, "text")`. A `key` lets the element keep the focus when it is drawn again. */
export const h = (selector, ...rest) => build((tag) => document.createElement(tag), selector, rest);
export const svg = (selector, ...rest) => build((tag) => document.createElementNS(SVG, tag), selector, rest);

/** Replaces an element's children. */
export function fill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...renderable(children));
  if (key) focusKey(key, element);
}

export function focusKey(key, within = document) {
  within.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

function build(create, selector, rest) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) set(element, name, value);
  }
  if (classes.length) element.classList.add(...classes);
  element.append(...renderable(rest));
  return element;
}

function set(element, name, value) {
  if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
  else if (name.startsWith("--")) element.style.setProperty(name, value);
  else element.setAttribute(name === "key" ? "data-key" : name, value === true ? "" : value);
}

const renderable = (children) => children.flat(Infinity).filter((child) => child || child === 0);
