// The layout around every view: the projects, the navigation, and the state of the connection.

import { connection, signOut } from "../api.js";
import { healthView } from "../health/view.js";
import { knowledgeView } from "../knowledge/view.js";
import { Live } from "../live.js";
import { memoryView } from "../memory/view.js";
import { projectsView } from "../projects/view.js";
import { currentRoute, href } from "../routes.js";
import { teamView } from "../team/view.js";
import { closeDialogs, toast } from "../ui/dialogs.js";
import { fill, h } from "../ui/dom.js";
import { capitalize } from "../ui/format.js";
import { select } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { avatar, empty, iconButton, notice } from "../ui/parts.js";
import { onShortcut, showShortcuts } from "./keys.js";
import { brand } from "./sign-in.js";
import { switchTheme } from "./theme.js";

/** Each takes `{ live, me, params, projects }` and returns `{ title, about, tools, body }`. */
const VIEWS = new Map(
  Object.entries({ team: teamView, knowledge: knowledgeView, memory: memoryView, health: healthView }),
);
const PROJECTS_POLL_MS = 15_000;
const OFFLINE_NOTICE = "Teamgraph does not answer, so this may be out of date. The page keeps trying.";

export class Frame {
  #me;
  #live = new Live();
  #projects = this.#live.source("project_list");
  #view;
  #lastProject = "";
  #nav = h("nav", { "aria-label": "Views" });
  #main = h("main");
  #banner = h("div.banner", { hidden: true }, notice(OFFLINE_NOTICE, "bad"));
  #status = h("span.pulse.good", "Live");

  constructor(me) {
    const { signal } = this.#live;
    this.#me = me;
    this.element = h(
      "div.frame",
      h("aside", brand(), this.#nav, this.#footer()),
      h("div.stage", this.#banner, this.#main),
    );
    this.#projects.addEventListener("change", () => this.#drawNav());
    connection.addEventListener("lost", () => this.#showConnection(false), { signal });
    connection.addEventListener("reached", () => this.#showConnection(true), { signal });
    addEventListener("keydown", onShortcut, { signal });
    this.#live.poll(PROJECTS_POLL_MS);
  }

  close() {
    this.#live.stop();
    this.#view?.stop();
  }

  showRoute() {
    const { project, view, params } = currentRoute();
    const draw = project ? (VIEWS.get(view) ?? unknownView) : projectsView;
    closeDialogs();
    this.#view?.stop();
    this.#view = new Live(project);
    this.#lastProject = project || this.#lastProject;
    const { title, about, tools, body } = draw({ live: this.#view, me: this.#me, params, projects: this.#projects });
    document.title = `${title} · Teamgraph`;
    fill(this.#main, h("header", h("div", h("h1", title), h("p", about)), h("div.tools", tools)), body);
    scrollTo(0, 0);
    this.#drawNav();
  }

  #drawNav() {
    const { view } = currentRoute();
    const projects = this.#projects.value?.projects ?? [];
    const project = this.#lastProject || projects[0]?.id;
    const options = projects.map(({ id, name }) => [id, name]);
    if (project && !projects.some(({ id }) => id === project)) options.push(project);
    const onchange = ({ target }) => (location.hash = href(target.value, VIEWS.has(view) ? view : "team"));
    const link = (name, label, to, shortcut) =>
      h(
        "a",
        { href: to, key: name, "aria-current": name === view && "page", "aria-keyshortcuts": shortcut },
        icon(name),
        h("span", label),
        h("kbd", { "aria-hidden": "true" }, shortcut),
      );
    fill(
      this.#nav,
      link("projects", "All projects", href(""), 0),
      project && select({ "aria-label": "Project", key: "project", onchange }, options, project),
      project && [...VIEWS.keys()].map((name, index) => link(name, capitalize(name), href(project, name), index + 1)),
    );
  }

  #footer() {
    const shortcuts = iconButton("keys", "Keyboard shortcuts", showShortcuts);
    shortcuts.ariaKeyShortcuts = "?";
    return h(
      "footer",
      h("div.me", avatar(this.#me.name), h("span.lines", h("span.first", this.#me.name), this.#status)),
      h(
        "div.tools",
        iconButton("theme", "Switch between light and dark", switchTheme),
        shortcuts,
        iconButton("leave", "Sign out", () => signOut().catch((error) => toast(error.message))),
      ),
    );
  }

  #showConnection(isUp) {
    if (this.#banner.hidden === isUp) return;
    this.#banner.hidden = isUp;
    this.#status.className = `pulse ${isUp ? "good" : "bad"}`;
    this.#status.textContent = isUp ? "Live" : "Reconnecting";
  }
}

const unknownView = () => ({
  title: "Not found",
  body: empty("search", "There is no such view", "Choose one from the menu."),
});
