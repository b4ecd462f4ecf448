// Light or dark: as the system says, until the person chooses the other.

const CHOICE = "teamgraph.theme";

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(CHOICE) ?? "";
}

export function switchTheme() {
  const isSystemDark = matchMedia("(prefers-color-scheme: dark)").matches;
  if (localStorage.getItem(CHOICE)) localStorage.removeItem(CHOICE);
  else localStorage.setItem(CHOICE, isSystemDark ? "light" : "dark");
  applyTheme();
}
