"""The steps of `init`: planning the edits, starting the stack and registering the project."""

import contextlib
import secrets
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path

import tomlkit

from teamgraph_cli.connection import Connection, cache_project_id
from teamgraph_cli.delays import explain_delay
from teamgraph_cli.policy import parse_policy
from teamgraph_cli.project import PROJECT_GET
from teamgraph_cli.stack import control
from teamgraph_cli.team_setup import NewTeam
from teamgraph_cli.text import decode
from teamgraph_cli.wiring.clients import Wiring
from teamgraph_cli.wiring.edits import Edit, plan_edit, plan_install
from teamgraph_contracts.models import NoArguments
from teamgraph_core.client import membership
from teamgraph_core.client.autostart import LocalStack, ensure_running, is_unconfigured
from teamgraph_core.client.credentials import project_id, remember_server, server_url
from teamgraph_core.errors import Invalid, NotFound
from teamgraph_core.workspace.checkout import POLICY_FILE, Checkout
from teamgraph_core.workspace.project_ids import claimed_id, derived_id
from teamgraph_core.workspace.verification import Verification

_NEW_POLICY = """\
# Teamgraph's settings for this repository. Commit this file: it holds no secret.
# A change takes effect when a person runs `teamgraph apply`.
version = 1

[project]
id = {id}
name = {name}
# exclude = ["vendor/**"]  # never indexed, on top of git's ignore rules
"""


def plan(checkout: Checkout, clients: Sequence[str], *, team: NewTeam | None, new_id: str = "") -> list[Edit]:
    """Return every change to the repository's files. Raises Invalid before any is made."""
    if checkout.root in (Path.home().resolve(), Path("/")):
        raise Invalid(f"{checkout.root} is not a project. Run `teamgraph init` inside a repository.")
    checkout.policy(decode)
    cache_project_id(checkout)
    policy_edit = plan_edit(checkout.root, POLICY_FILE, lambda text: _policy_text(checkout, text, new_id, team=team))
    policy = parse_policy(checkout.policy_file, tomllib.loads(policy_edit.text()))
    wiring = plan_install(checkout.root, clients, Wiring.here(fail_closed=bool(policy.roles)))
    return wiring if policy_edit.after == policy_edit.before else [policy_edit, *wiring]


def replacement_id(checkout: Checkout, *, ask_server: bool) -> str:
    """Return a new id if the stated one is an unrelated project's. Asking the server may start the stack."""
    claimed = claimed_id(checkout)
    if not (_is_refused(checkout) if ask_server else project_id(checkout) != claimed):
        return ""
    candidates = (Verification(checkout).project(), derived_id(checkout), secrets.token_hex(8))
    return next(each for each in candidates if each not in ("", claimed))


def _is_refused(checkout: Checkout) -> bool:
    try:
        with contextlib.suppress(NotFound):
            Connection(checkout, as_person=True).call(PROJECT_GET, NoArguments())
    except membership.CopiedId:
        return True
    return False


def register(checkout: Checkout, new_id: str) -> None:
    """Add the checkout to the project of `new_id`, or else to the one that it claims."""
    person = Connection(checkout, as_person=True).client.unchecked()
    person.project = new_id or person.project
    with explain_delay(person.url, person.token):
        membership.register(person, checkout)


def start_if_local(say: Callable[[str], object]) -> None:
    """Start the local stack if it is the deployment. A person runs `init`, so it even overrides `down`."""
    url, stack = server_url(), LocalStack()
    if stack.url == url and not stack.running:
        stack.mark_stopped(False)
        say(f"Starting the local stack at {url}.")
        ensure_running(url)
    elif is_unconfigured(url):
        say(f"Starting the local stack at {url}.")
        control.prepare(say)
        control.start_detached(url)
        remember_server(url)
        for name, choice in control.selected_backends().items():
            say(f"  {name:<9} {choice}")


def what_to_commit() -> str:
    if Wiring.here(fail_closed=False).is_portable:
        return "Commit these files: they hold no secret, and work for anyone with `teamgraph` on their PATH."
    return (
        "Commit teamgraph.toml and the Markdown files. The clients' settings name programs by their paths on this "
        "machine, so each person runs `teamgraph init` to get their own."
    )


def _policy_text(checkout: Checkout, text: str, new_id: str, *, team: NewTeam | None) -> str:
    if not text.strip():
        stated = {"id": claimed_id(checkout), "name": checkout.project_name()}
        text = _NEW_POLICY.format_map({key: tomlkit.string(value).as_string() for key, value in stated.items()})
    document = tomlkit.parse(text)
    project = document.setdefault("project", tomlkit.table())
    if isinstance(project, dict) and "id" not in project:
        project["id"] = claimed_id(checkout)
    if isinstance(project, dict) and new_id:
        project["id"], project["name"] = new_id, checkout.project_name()
    text = tomlkit.dumps(document)
    return team.add_to(text) if team else text
