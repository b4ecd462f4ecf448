// Line icons on a grid of 20 by 20.

import { svg } from "./dom.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  team: `${ring(7.5, 6.5, 3)}M2 17c0-3 2.4-5 5.5-5s5.5 2 5.5 5M13 3.8a3 3 0 0 1 0 5.4M15 12.5c1.8.7 3 2.3 3 4.5`,
  knowledge: "M10 5.5C8.5 4 6 3.5 2.5 4v11.5c3.5-.5 6 0 7.5 1.5 1.5-1.5 4-2 7.5-1.5V4C14 3.5 11.5 4 10 5.5V17",
  memory: `${ring(5, 6, 2.2)}${ring(15, 5, 2.2)}${ring(11, 15, 2.2)}M7.2 5.8l5.6-.6M6.2 7.9l3.6 5.2M14.2 7.1l-2.4 5.8`,
  health: "M2 10.5h3.5L8 4l4 12 2.5-5.5H18",
  projects: "M3 3h5.5v5.5H3zM11.5 3H17v5.5h-5.5zM3 11.5h5.5V17H3zM11.5 11.5H17V17h-5.5z",
  message: "M3 4h14v10H9l-4 3v-3H3z",
  plus: "M10 4v12M4 10h12",
  minus: "M4 10h12",
  fit: "M3 7V3h4M13 3h4v4M17 13v4h-4M7 17H3v-4",
  check: "M4.5 10.5l3.7 3.7 7.3-8",
  close: "M5 5l10 10M15 5L5 15",
  alert: "M10 3l8 14H2zM10 8.5v3.5M10 14.4v.1",
  pause: "M7.5 5v10M12.5 5v10",
  search: `${ring(9, 9, 5.5)}M13 13l4.5 4.5`,
  lock: "M4.5 9h11v8h-11zM7 9V6a3 3 0 0 1 6 0v3",
  run: `${ring(4, 10, 2)}${ring(16, 10, 2)}M6 10h8M9.5 7.5L12 10l-2.5 2.5`,
  debate: "M10 3v14M6.5 17h7M4.5 5.5h11M4.5 5.5L2 11.5h5zM15.5 5.5l-2.5 6h5z",
  task: "M3.5 3.5h13v13h-13zM7 10l2.2 2.2L13.2 8",
  theme: `${ring(10, 10, 7)}M10 3v14M10 7l3.5-3M10 11l6-5M10 15l7-5.5`,
  keys: "M2 5h16v10H2zM5.5 8.3h.1M8.5 8.3h.1M11.5 8.3h.1M14.5 8.3h.1M6.5 12h7",
  leave: "M8 3.5H3.5v13H8M8 10h9.5M14 6.5l3.5 3.5-3.5 3.5",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
