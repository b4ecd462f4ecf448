"""What `init` does to a repository, and for it."""

import contextlib
import secrets
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path

import tomlkit

from teamgraph_cli.connection import Connection
from teamgraph_cli.policy import parse_policy
from teamgraph_cli.stack import starting
from teamgraph_cli.stalls import reporting_stalls
from teamgraph_cli.team.starter import team_policy
from teamgraph_cli.wiring.clients import Wiring
from teamgraph_cli.wiring.edits import Edit, plan_edit, plan_install
from teamgraph_core.client import membership
from teamgraph_core.client.autostart import LocalStack, ensure_running, is_first_time
from teamgraph_core.client.credentials import remember_server, server_url
from teamgraph_core.errors import Invalid, NotFound
from teamgraph_core.text import decode
from teamgraph_core.workspace.checkout import POLICY_FILE, Checkout
from teamgraph_core.workspace.trust import Trust

_NEW_POLICY = """\
# Teamgraph's settings for this repository. Commit this file: it holds no secret.
# A change takes effect when a person runs `teamgraph apply`.
version = 1

[project]
id = {id}
name = {name}
# exclude = ["vendor/**"]  # never indexed, on top of git's ignore rules
"""
COPIED = (
    "The id {old} is that of a project with another git history, so this repository gets its own: {new}. "
    "If they are one project, put the old id back in teamgraph.toml and run `teamgraph init --same-project`."
)
_TIMEOUT_S = 30


def plan(checkout: Checkout, clients: Sequence[str], *, team: bool, new_id: str = "") -> list[Edit]:
    """Every change to the repository's files. Raises Invalid before any is made."""
    if checkout.root in (Path.home().resolve(), Path("/")):
        raise Invalid(f"{checkout.root} is not a project. Run `teamgraph init` inside a repository.")
    checkout.policy()
    policy_edit = plan_edit(checkout.root, POLICY_FILE, lambda text: _policy_text(checkout, text, new_id, team=team))
    policy = parse_policy(checkout.policy_file, tomllib.loads(decode(policy_edit.after or b"")))
    wiring = plan_install(checkout.root, clients, Wiring.here(fail_closed=bool(policy.roles)))
    return [policy_edit] * (policy_edit.after != policy_edit.before) + wiring


def id_in_place_of_a_copy(checkout: Checkout, *, ask: bool) -> str:
    """Return a new id if the stated one is an unrelated project's. Without `ask`, no stack is started to find out."""
    claimed = checkout.claimed_id()
    if not (_is_refused(checkout) if ask else checkout.project_id() != claimed):
        return ""
    candidates = (Trust(checkout).project(), checkout.own_id(), secrets.token_hex(8))
    return next(each for each in candidates if each not in ("", claimed))


def _is_refused(checkout: Checkout) -> bool:
    try:
        with contextlib.suppress(NotFound):
            Connection(checkout, as_person=True).call("project_get")
    except membership.CopiedId:
        return True
    return False


def register(checkout: Checkout, new_id: str) -> None:
    """Add the checkout to the project of `new_id`, or else to the one that it claims."""
    person = Connection(checkout, as_person=True).client.unchecked()
    person.project = new_id or person.project
    with reporting_stalls(person.url, person.token):
        membership.register(person, checkout, _TIMEOUT_S)


def start_if_local(say: Callable[[str], object]) -> None:
    """A person runs `init`, so unlike a client it starts a stack that was stopped with `down`."""
    url, stack = server_url(), LocalStack()
    if stack.url == url and not stack.running:
        stack.mark_stopped(False)
        say(f"Starting the local stack at {url}.")
        ensure_running(url)
    elif is_first_time(url):
        say(f"Starting the local stack at {url}.")
        starting.prepare(say)
        starting.start_detached(url)
        remember_server(url)
        for name, choice in starting.choices().items():
            say(f"  {name:<9} {choice}")


def what_to_commit() -> str:
    if Wiring.here(fail_closed=False).is_portable:
        return "Commit these files: they hold no secret, and work for anyone with `teamgraph` on their PATH."
    return (
        "Commit teamgraph.toml and the Markdown files. The clients' settings name programs by their paths on this "
        "machine, so each person runs `teamgraph init` to get their own."
    )


def _policy_text(checkout: Checkout, text: str, new_id: str, *, team: bool) -> str:
    if not text.strip():
        stated = {"id": checkout.claimed_id(), "name": checkout.project_name()}
        text = _NEW_POLICY.format_map({key: tomlkit.string(value).as_string() for key, value in stated.items()})
    document = tomlkit.parse(text)
    project = document.setdefault("project", tomlkit.table())
    if isinstance(project, dict) and "id" not in project:
        project["id"] = checkout.claimed_id()
    if isinstance(project, dict) and new_id:
        project["id"], project["name"] = new_id, checkout.project_name()
    text = tomlkit.dumps(document)
    has_team = document.get("roles") and document.get("agents")
    return _with_team(checkout, text) if team and not has_team else text


def _with_team(checkout: Checkout, text: str) -> str:
    """Roles and agents of other names stay beside the six."""
    text += f"\n{team_policy(checkout.root)}"
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise Invalid(
            f"The team cannot be added to {checkout.policy_file}, which has a role or an agent of its own in the way. "
            "Rename or remove any that is called neo, dev, doc, rev, val or admin, and run this again."
        ) from error
    return text
