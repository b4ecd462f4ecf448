"""Checks a repository against the project whose id it states, and registers it."""

import contextlib
import os
from collections.abc import Mapping
from typing import Any

from teamgraph_core.client.endpoints import (
    INDEX_PLAN,
    PROJECT_GET,
    PROJECT_REGISTER,
    NoArguments,
    Project,
    ProjectRegister,
)
from teamgraph_core.client.http import Client
from teamgraph_core.client.urls import is_loopback, quote
from teamgraph_core.errors import Conflict, Forbidden, Invalid, NotFound, TeamgraphError
from teamgraph_core.local.home import home_folder
from teamgraph_core.local.state_files import read_state, write_cache
from teamgraph_core.workspace.checkout import POLICY_FILE, Checkout, canonical_origin, find_checkout
from teamgraph_core.workspace.history import History, history_of, is_same_project
from teamgraph_core.workspace.project_ids import derived_id, id_of_root, stated_id
from teamgraph_core.workspace.verification import Verification


class CopiedId(Conflict):
    """The repository states the id of a project that has another history."""

    def __init__(self, checkout: Checkout) -> None:
        super().__init__(
            f"The id in {checkout.folder}/{POLICY_FILE} is that of a project with another git history. "
            "Run `teamgraph init` to give this repository its own, or `teamgraph init --same-project` if they are one."
        )


def is_copied(checkout: Checkout, project: str, client: Client | None, timeout_s: float) -> bool:
    """Return whether the id is an unrelated project's. The deployment is asked only about an unknown project."""
    if client and not os.path.exists(_history_file(project)):
        with contextlib.suppress(TeamgraphError):
            _fetch_project(client, checkout, timeout_s)
    return os.path.exists(_history_file(project)) and not _belongs(checkout, project)


def verify(client: Client, checkout: Checkout, timeout_s: float) -> Project | None:
    """Return the project that the checkout claims, or None if the deployment has none. Raises CopiedId."""
    project = _fetch_project(client, checkout, timeout_s)
    if is_copied(checkout, client.project, None, timeout_s):
        raise CopiedId(checkout)
    return project


def confirm(client: Client, checkout: Checkout, project: Mapping[str, Any], timeout_s: float) -> None:
    """Remember a verified checkout. With a person's client, also report a new root commit, origin or folder."""
    here = history_of(checkout)
    may_have_moved = project.get("path") not in (None, checkout.folder)
    has_new_origin = project.get("path") == checkout.folder and checkout.origin() not in ("", project.get("git_url"))
    if may_have_moved or has_new_origin or not set(here.roots) <= set(project.get("roots", [])):
        # Only a person may register, and no other call should fail for it: `init` and `index` report again.
        with contextlib.suppress(TeamgraphError):
            _register(client, checkout, here, timeout_s, with_path=bool(project.get("path")))
    _record_verified(client, checkout, here)


def register(person: Client, checkout: Checkout, timeout_s: float = 30) -> dict[str, Any]:
    """Add the checkout to the client's project without any check, and return that project. It changes no policy."""
    here = history_of(checkout)
    project = _register(person, checkout, here, timeout_s, with_path=True)
    _record_verified(person, checkout, here)
    return dict(project)


def _register(person: Client, checkout: Checkout, here: History, timeout_s: float, with_path: bool) -> Project:
    request: ProjectRegister = {
        "id": person.project,
        "name": checkout.project_name(),
        "git_url": checkout.origin() or None,
        "path": checkout.folder if with_path and is_loopback(person.url) else None,
    }
    with_roots: ProjectRegister = {**request, "roots": list(here.roots)}
    try:
        return person.request(PROJECT_REGISTER, with_roots, timeout_s=timeout_s)
    except Invalid:
        # A deployment of release 1 knows no roots.
        return person.request(PROJECT_REGISTER, request, timeout_s=timeout_s)


def _record_verified(client: Client, checkout: Checkout, here: History) -> None:
    _merge_history(client.project, here if here.roots else here._replace(folder=""))
    Verification(checkout).confirm(client.project, client.url, here.commit)


def _fetch_project(client: Client, checkout: Checkout, timeout_s: float) -> Project | None:
    """Fetch the client's project, and cache what the deployment knows of its history."""
    try:
        project = client.request(PROJECT_GET, NoArguments(), timeout_s=timeout_s)
    except NotFound:
        return None
    if project["id"] != client.project:
        return None  # The token is for another project, which is where its calls go.
    known = History(canonical_origin(project.get("git_url", "")), tuple(project.get("roots", [])))
    if not known.roots:
        known = _history_without_roots(client, checkout, project, known, timeout_s)
    _merge_history(client.project, known)
    return project


def _history_without_roots(
    client: Client, checkout: Checkout, project: Project, known: History, timeout_s: float
) -> History:
    """Find evidence for a project that release 1 or a shallow clone registered: its folder, else its index."""
    if (path := project.get("path")) and is_loopback(client.url):
        registered = find_checkout(path)
        if registered.folder == os.path.realpath(path) and stated_id(registered) == project["id"]:
            there = history_of(registered)
            return there._replace(origin=there.origin or known.origin, folder="" if there.commit else there.folder)
    has_same_origin = known.origin and known.origin == canonical_origin(checkout.origin())
    if has_same_origin or Verification(checkout).project() == project["id"]:
        return known
    with contextlib.suppress(Forbidden):
        return known._replace(
            commit=client.request(INDEX_PLAN, NoArguments(), timeout_s=timeout_s)["tracked"]["commit"]
        )
    return known


def _belongs(checkout: Checkout, project: str) -> bool:
    if Verification(checkout).project() == project:
        return True
    known, here = _load_history(project), history_of(checkout)
    # The id may have been derived before the repository had an origin.
    if project in (derived_id(checkout), *map(id_of_root, here.roots)):
        return True
    if is_same_project(known, here, has_known_commit=checkout.has_commit(known.commit)):
        return True
    return bool(here.commit and not here.roots) and _is_shallow_clone_of(known, checkout)


def _is_shallow_clone_of(known: History, shallow: Checkout) -> bool:
    """Return whether a full clone on this machine holds the commit at which a shallow clone's history ends."""
    if not (known.roots and known.folder and os.path.isdir(known.folder)):
        return False
    full = find_checkout(known.folder)
    oldest = shallow.git("rev-list", "--max-parents=0", "--max-count=1", "HEAD", "--")
    return full.has_commit(oldest) and any(map(full.has_commit, known.roots))


def _load_history(project: str) -> History:
    saved = read_state(_history_file(project))
    known = History(**{field: saved[field] for field in History._fields if field in saved})
    return known._replace(roots=tuple(known.roots))


def _merge_history(project: str, new: History) -> None:
    old = _load_history(project)
    roots = tuple(dict.fromkeys((*old.roots, *new.roots)))
    folder = new.folder or (old.folder if old.roots else "")
    merged = History(new.origin or old.origin, roots, old.commit or new.commit, folder)
    write_cache(_history_file(project), merged._asdict())


def _history_file(project: str) -> str:
    return f"{home_folder()}/histories/{quote(project)}.json"
