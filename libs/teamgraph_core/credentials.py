"""Which deployment to call, and with which token. The command line, the bridge and the hook program share this."""

import os

from teamgraph_core.checkout import Checkout
from teamgraph_core.client import Client
from teamgraph_core.errors import NotFound, Unauthenticated
from teamgraph_core.home import home_folder
from teamgraph_core.lean import Any, NamedTuple, sha256_hex
from teamgraph_core.state_files import read_state, write_state
from teamgraph_core.urls import DEFAULT_URL, address_of, plain_url, quote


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


def is_named() -> bool:
    """Whether the environment says who this session is, so that it needs no seat."""
    return bool(given_agent() or given_token())


def server_url() -> str:
    """`TEAMGRAPH_URL`, else the deployment that was last started or joined, else the default."""
    return plain_url(os.environ.get("TEAMGRAPH_URL") or read_state(_server_file()).get("url") or DEFAULT_URL)


def remember_server(url: str) -> None:
    write_state(_server_file(), {"url": plain_url(url)})


def save_login(url: str, login: Login) -> None:
    write_state(_login_file(url), login._asdict())


def load_login(url: str) -> Login:
    """Raises Unauthenticated."""
    saved = read_state(_login_file(url))
    if not saved.keys() >= set(Login._fields):
        raise Unauthenticated(
            f"You are not logged in to {url}. Run `teamgraph up --detach`, or `teamgraph login {url}`."
        )
    return Login(*(saved[field] for field in Login._fields))


def agent_token_file(url: str, project: str, agent: str) -> str:
    return f"{_folder(url)}/agents/{quote(project)}/{quote(agent)}.json"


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
    return os.path.exists(_login_file(url)) or os.path.isdir(f"{_folder(url)}/agents")


def register_project(person: Client, checkout: Checkout, *, timeout_s: float = 30) -> dict[str, Any]:
    """Make the checkout's project known to the deployment. It changes no policy, and is safe to repeat."""
    is_local = address_of(person.url).host in ("127.0.0.1", "localhost", "::1")
    project = {
        "id": person.project,
        "name": checkout.project_name(),
        "git_url": checkout.origin() or None,
        "path": checkout.folder if is_local else None,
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
    minted_under = sha256_hex(login.token.encode())[:16]
    role = role or saved.get("role")
    if saved.get("login") != minted_under or "token" not in saved or saved.get("role") != role:
        saved = {"token": mint_token(connect_as_person(checkout), checkout, agent, role, timeout_s), "role": role}
        write_state(file, {**saved, "login": minted_under})
    return str(saved["token"])


def _server_file() -> str:
    return f"{home_folder()}/server.json"


def _login_file(url: str) -> str:
    return f"{_folder(url)}/login.json"


def _folder(url: str) -> str:
    return f"{home_folder()}/credentials/{quote(plain_url(url))}"
