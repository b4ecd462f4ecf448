// Formats numbers and identifiers.

export const formatNumber = (value) => value.toLocaleString("en");

export function formatTokens({ input, cached, output, cost_usd }) {
  const cost = cost_usd === undefined ? "" : `, $${cost_usd.toFixed(2)}`;
  return `${formatNumber(input)} in, ${formatNumber(cached)} cached, ${formatNumber(output)} out${cost}`;
}

export const pluralize = (value, noun) => `${formatNumber(value)} ${noun}${value === 1 ? "" : "s"}`;

/** Turns `in_progress`, `DEFINED_IN` or `DesignRule` into lower-case words. */
export const humanize = (identifier) =>
  identifier
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replaceAll("_", " ")
    .toLowerCase();

export const capitalize = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function shorten(text, length) {
  const characters = [...text];
  if (characters.length <= length) return text;
  const start = characters.slice(0, length - 1).join("");
  return `${start.trimEnd()}…`;
}
