// Addresses: `#/` for all projects, and `#/PROJECT/VIEW?NAME=VALUE` for one.

export function currentRoute() {
  const [path, query] = location.hash.split("?");
  const [, project = "", view = "team"] = path.split("/");
  return { project, view: project ? view : "projects", params: new URLSearchParams(query) };
}

export function href(project, view, params = {}) {
  const query = String(new URLSearchParams(params));
  return `#/${project ? `${project}/${view}` : ""}${query ? `?${query}` : ""}`;
}

/** Changes the address without drawing the view again. */
export function setParams(params) {
  const { project, view } = currentRoute();
  history.replaceState(null, "", href(project, view, params));
}
