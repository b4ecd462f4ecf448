// The light or dark theme. It follows the system until the person switches it.

const THEME_KEY = "teamgraph.theme";

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(THEME_KEY) ?? "";
}

export function switchTheme() {
  const isSystemDark = matchMedia("(prefers-color-scheme: dark)").matches;
  if (localStorage.getItem(THEME_KEY)) localStorage.removeItem(THEME_KEY);
  else localStorage.setItem(THEME_KEY, isSystemDark ? "light" : "dark");
  applyTheme();
}
