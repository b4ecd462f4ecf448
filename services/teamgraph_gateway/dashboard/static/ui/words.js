// Numbers and identifiers as a reader wants them.

export const number = (value) => value.toLocaleString("en");

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/** `in_progress`, `DEFINED_IN` and `DesignRule` as plain words. */
export const plain = (identifier) =>
  identifier
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replaceAll("_", " ")
    .toLowerCase();

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function shorten(text, length) {
  const letters = [...text];
  return letters.length > length
    ? `${letters
        .slice(0, length - 1)
        .join("")
        .trimEnd()}…`
    : text;
}
