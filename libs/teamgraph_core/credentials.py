"""Which deployment to call, and with which token. The command line, the bridge and the hook program share this."""

import hashlib
import os
import re
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, urlsplit

from teamgraph_core.checkout import Checkout
from teamgraph_core.client import Client
from teamgraph_core.errors import Invalid, NotFound, Unauthenticated
from teamgraph_core.home import DEFAULT_URL, home
from teamgraph_core.state_files import read_state, write_state


class Login(NamedTuple):
    """A person's login to one deployment, on this machine."""

    token: str
    person: str
    agent_prefix: str
    """Unnamed sessions are called this, a hyphen and a number. No other login has the same one."""


def given_token() -> str:
    """`TEAMGRAPH_TOKEN`: the token to call with, in place of this machine's login."""
    return os.environ.get("TEAMGRAPH_TOKEN", "").strip()


def given_agent() -> str:
    """`TEAMGRAPH_AGENT`: the agent to call as. Its token is minted on first use."""
    return os.environ.get("TEAMGRAPH_AGENT", "").strip()


def server_url() -> str:
    """`TEAMGRAPH_URL`, else the deployment that was last started or joined, else the default."""
    return plain_url(os.environ.get("TEAMGRAPH_URL") or read_state(home() / "server.json").get("url") or DEFAULT_URL)


def remember_server(url: str) -> None:
    write_state(home() / "server.json", {"url": plain_url(url)})


def plain_url(url: str) -> str:
    """One spelling for each deployment. Raises Invalid."""
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username
    except ValueError:
        usable = False
    if not usable or re.search(r"[^!-~]", url.strip()):
        raise Invalid(f"Teamgraph's URL must look like {DEFAULT_URL}, with no user name or password in it.")
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/').removesuffix('/mcp')}"


def save_login(url: str, login: Login) -> None:
    write_state(_folder(url) / "login.json", login._asdict())


def load_login(url: str) -> Login:
    """Raises Unauthenticated."""
    saved = read_state(_folder(url) / "login.json")
    if not saved.keys() >= set(Login._fields):
        raise Unauthenticated(f"You are not logged in to {url}. Run `teamgraph up`, or `teamgraph login {url}`.")
    return Login(*(saved[field] for field in Login._fields))


def agent_token_file(url: str, project: str, agent: str) -> Path:
    return _folder(url) / "agents" / quote(project, safe="") / f"{quote(agent, safe='')}.json"


def connect(checkout: Checkout, agent: str = "", *, timeout_s: float = 30) -> Client:
    """A client for a checkout.

    It calls with `TEAMGRAPH_TOKEN`; else as `TEAMGRAPH_AGENT` or `agent`, whose token is minted on first use; else
    as the person who is logged in.
    """
    client = _anonymous(checkout)
    if token := given_token():
        client.token = token
    elif agent := given_agent() or agent:
        client.token = _agent_token(client, checkout, agent, timeout_s)
    else:
        client.token = load_login(client.url).token
    return client


def connect_as_person(checkout: Checkout) -> Client:
    """With this machine's login. Where there is none, `TEAMGRAPH_TOKEN` may hold one."""
    client = _anonymous(checkout)
    try:
        client.token = load_login(client.url).token
    except Unauthenticated:
        client.token = given_token()
        if not client.token:
            raise
    return client


def connect_as_agent(checkout: Checkout, agent: str, role: str | None = None) -> Client:
    """As this agent, whoever the environment says is calling. It keeps the role that it was last given."""
    client = _anonymous(checkout)
    client.token = _agent_token(client, checkout, agent, 30, role)
    return client


def has_credentials(url: str) -> bool:
    """Whether this home holds a login for the deployment, or only an agent's token, as in a sandbox."""
    return (_folder(url) / "login.json").exists() or (_folder(url) / "agents").is_dir()


def register_project(person: Client, checkout: Checkout, *, timeout_s: float = 30) -> dict[str, Any]:
    """Make the checkout's project known to the deployment. It changes no policy, and is safe to repeat."""
    is_local = urlsplit(person.url).hostname in ("127.0.0.1", "localhost", "::1")
    project = {
        "id": person.project,
        "name": checkout.project_name(),
        "git_url": checkout.origin() or None,
        "path": str(checkout.root) if is_local else None,
    }
    return person.call("project_register", project, timeout_s=timeout_s)


def mint_token(person: Client, checkout: Checkout, agent: str, role: str | None = None, timeout_s: float = 30) -> str:
    arguments = {"agent": agent, "role": role}
    try:
        return str(person.call("token_create", arguments, timeout_s=timeout_s)["token"])
    except NotFound:
        register_project(person, checkout, timeout_s=timeout_s)
        return str(person.call("token_create", arguments, timeout_s=timeout_s)["token"])


def _anonymous(checkout: Checkout) -> Client:
    return Client(server_url(), project=checkout.project_id(), checkout=checkout.id, branch=checkout.branch)


def _agent_token(client: Client, checkout: Checkout, agent: str, timeout_s: float, role: str | None = None) -> str:
    file = agent_token_file(client.url, client.project, agent)
    saved = read_state(file)
    try:
        login = load_login(client.url)
    except Unauthenticated:
        # A sandboxed agent sees its own token and not the login.
        if "token" in saved:
            return str(saved["token"])
        raise
    # A token dies with the login that it was minted under.
    minted_under = hashlib.sha256(login.token.encode()).hexdigest()[:16]
    role = role or saved.get("role")
    if saved.get("login") != minted_under or "token" not in saved or saved.get("role") != role:
        saved = {"token": mint_token(connect_as_person(checkout), checkout, agent, role, timeout_s), "role": role}
        write_state(file, {**saved, "login": minted_under})
    return str(saved["token"])


def _folder(url: str) -> Path:
    return home() / "credentials" / quote(plain_url(url), safe="")
