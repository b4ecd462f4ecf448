"""The project id that a checkout states or implies. `client.credentials.project_id` also checks that it is no copy."""

import contextlib
import re

from teamgraph_core.errors import Invalid
from teamgraph_core.local.home import machine_folder
from teamgraph_core.local.state_files import digest, file_stamp, folder_key, read_state, write_cache
from teamgraph_core.workspace.checkout import (
    POLICY_FILE,
    Checkout,
    Decoder,
    canonical_origin,
    decode_utf8,
    machine_name,
    parse_toml,
    read_policy_text,
)
from teamgraph_core.workspace.verification import Verification

_BRANCHES_SEARCHED = 50


def claimed_id(checkout: Checkout) -> str:
    """Return the id in `teamgraph.toml`. A branch without that file belongs to the project of the other branches."""
    return (
        stated_id(checkout)
        or Verification(checkout).project()
        or _id_on_other_branches(checkout)
        or derived_id(checkout)
    )


def stated_id(checkout: Checkout, decode: Decoder = decode_utf8) -> str:
    """Return the id in `teamgraph.toml`, or an empty string. Raises Invalid.

    The id is cached, so a program that can decode other encodings reads it on behalf of those that cannot.
    """
    # A linked worktree shares the project of its main tree, where teamgraph.toml may not be committed yet.
    return _cached_id(checkout.folder, decode) or _cached_id(checkout.main_tree, decode)


def derived_id(checkout: Checkout) -> str:
    """Derive an id from the origin, the root commit or, failing both, the folder."""
    if origin := checkout.origin():
        return digest(canonical_origin(origin))
    roots = checkout.git("rev-list", "--max-parents=0", "HEAD")
    return id_of_root(roots) if roots else digest(f"{machine_name()}:{checkout.main_tree}")


def id_of_root(commit: str) -> str:
    """Return the id of a repository that has this root commit and no origin."""
    return digest(commit[-40:])


def _cached_id(folder: str, decode: Decoder) -> str:
    path = f"{folder}/{POLICY_FILE}"
    if not (stamp := file_stamp(path)):
        return ""
    cache_file = f"{machine_folder()}/project-ids/{folder_key(folder)}.json"
    cached = read_state(cache_file)
    last_id = str(cached.get("id", "")) if cached.get("folder") == folder else ""
    if cached.get("stamp") == stamp:
        return last_id
    text = ""
    try:
        text = read_policy_text(folder, decode)
        project = _id_in(text, path)
    except Invalid:
        # A half-finished edit, or a save in another encoding, must not cut every agent off from its project.
        if found := re.search(r"(?m)^id *= *[\"']([\w.-]+)[\"']", text):
            return found[1]
        if last_id:
            return last_id
        raise
    write_cache(cache_file, {"folder": folder, "stamp": stamp, "id": project})
    return project


def _id_on_other_branches(checkout: Checkout) -> str:
    """Read the id from the latest branch that has a `teamgraph.toml`."""
    latest = ("--sort=-committerdate", f"--count={_BRANCHES_SEARCHED}", "refs/heads", "refs/remotes/origin")
    files = checkout.git("for-each-ref", f"--format=%(objectname):{POLICY_FILE}", *latest)
    for line in checkout.git("cat-file", "--batch-check", stdin=f"{files}\n").splitlines():
        if " blob " in line:
            with contextlib.suppress(Invalid):
                return _id_in(checkout.git("cat-file", "blob", line.split()[0]).removeprefix("\ufeff"), POLICY_FILE)
            break
    return ""


def _id_in(text: str, source: str) -> str:
    section = parse_toml(text, source).get("project")
    return str(section.get("id", "")) if isinstance(section, dict) else ""
