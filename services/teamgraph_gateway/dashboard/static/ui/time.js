// Formats times and dates.

import { h } from "./dom.js";

const UNITS = Object.entries({ year: 31_536_000, month: 2_592_000, day: 86_400, hour: 3600, minute: 60 });
const relative = new Intl.RelativeTimeFormat("en", { style: "narrow" });

export const relativeTime = (iso) => h("time", { datetime: iso, title: new Date(iso).toLocaleString() }, fromNow(iso));

export const isTimestamp = (text) => /^\d{4}-\d\d-\d\dT[\d:.+-]+Z?$/.test(text) && !Number.isNaN(Date.parse(text));

/** Formats a calendar date, which no time zone may shift. */
export const formatDate = (date, options = {}) =>
  new Date(date.slice(0, 10)).toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC", ...options });

export function refreshTimesPeriodically() {
  setInterval(() => document.querySelectorAll("time").forEach((it) => (it.textContent = fromNow(it.dateTime))), 20_000);
}

function fromNow(iso) {
  const seconds = (new Date(iso) - Date.now()) / 1000;
  const [unit, length] = UNITS.find(([, length]) => Math.abs(seconds) >= length) ?? [];
  return unit ? relative.format(Math.trunc(seconds / length), unit) : "just now";
}
