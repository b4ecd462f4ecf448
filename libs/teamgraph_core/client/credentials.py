"""Which deployment to call, and with which token. The command line, the bridge and the hook program share this.

`membership` is imported late, because only a repository's first call needs it.
"""

import contextlib
import os
import threading
from collections.abc import Mapping
from typing import NamedTuple

from teamgraph_core.client.endpoints import TOKEN_CREATE, TokenCreate
from teamgraph_core.client.http import Client
from teamgraph_core.client.transport import Transport, exchange
from teamgraph_core.client.urls import DEFAULT_URL, normalize_url, quote
from teamgraph_core.errors import NotFound, Unauthenticated
from teamgraph_core.local.home import home_folder
from teamgraph_core.local.state_files import digest, read_state, write_state
from teamgraph_core.workspace.checkout import Checkout
from teamgraph_core.workspace.project_ids import claimed_id, derived_id
from teamgraph_core.workspace.verification import Verification

_LOOKUP_TIMEOUT_S = 0.25


class Login(NamedTuple):
    """A person's login to one deployment, on this machine."""

    token: str
    person: str
    agent_prefix: str
    """Unnamed sessions are called this, a hyphen and a number. No other login has the same one."""


class CheckoutClient(Client):
    """Sends nothing for a checkout with a copied project id, and replaces an agent's token that the server rejects."""

    def __init__(self, checkout: Checkout, transport: Transport = exchange) -> None:
        project = claimed_id(checkout)
        super().__init__(
            server_url(), project=project, checkout=checkout.id, branch=checkout.branch, transport=transport
        )
        self.agent = ""
        """The agent whose saved token this is, if it is one."""
        self._checkout = checkout
        self._is_verified = Verification(checkout).is_current(self.project, self.url)
        self._verify_lock = threading.Lock()

    def send(
        self, method: str, path: str, body: bytes | None, headers: Mapping[str, str], timeout_s: float
    ) -> tuple[int, bytes]:
        sent_with = self.token
        try:
            self._verify(timeout_s)
        except Unauthenticated:
            if not self._renew(sent_with, timeout_s):
                raise
            self._verify(timeout_s)
            return super().send(method, path, body, headers, timeout_s)
        status, answer = super().send(method, path, body, headers, timeout_s)
        if status == Unauthenticated.status and self._renew(sent_with, timeout_s):
            return super().send(method, path, body, headers, timeout_s)
        return status, answer

    def skip_project_check(self) -> None:
        self._is_verified = True

    def unchecked(self) -> Client:
        """Return a plain client with the same token, project and checkout."""
        client = Client(self.url, self.token, project=self.project, checkout=self.checkout, branch=self.branch)
        client.transport = self.transport
        return client

    def _verify(self, timeout_s: float) -> None:
        with self._verify_lock:
            if self._is_verified:
                return
            from teamgraph_core.client import membership

            if project := membership.verify(self.unchecked(), self._checkout, timeout_s):
                reporter = self.unchecked()
                with contextlib.suppress(Unauthenticated):
                    reporter.token = env_token() or load_login(self.url).token
                membership.confirm(reporter, self._checkout, project, timeout_s)
            self._is_verified = True

    def _renew(self, rejected: str, timeout_s: float) -> bool:
        """Mint a new token, and return whether that worked. It never registers a deleted project again."""
        if not self.agent:
            return False
        file = agent_token_file(self.url, self.project, self.agent)
        saved = read_state(file)
        if saved.get("token", rejected) == rejected:
            person = self.unchecked()
            try:
                person.token = load_login(self.url).token
                saved["token"] = _create_token(person, self.agent, saved.get("role"), timeout_s)
            except (Unauthenticated, NotFound):
                return False
            write_state(file, saved)
        self.token = saved["token"]
        return True


def project_id(checkout: Checkout, transport: Transport = exchange) -> str:
    """Return the id that a checkout claims, or a derived one if that is a copy. Local state is kept under this id."""
    claimed = claimed_id(checkout)
    if Verification(checkout).is_current(claimed):
        return claimed
    from teamgraph_core.client import membership

    url, client = server_url(), None
    with contextlib.suppress(Unauthenticated):
        client = Client(url, env_token() or load_login(url).token, project=claimed, transport=transport)
    return derived_id(checkout) if membership.is_copied(checkout, claimed, client, _LOOKUP_TIMEOUT_S) else claimed


def env_token() -> str:
    """Return `TEAMGRAPH_TOKEN`, the token to call with, in place of this machine's login."""
    return os.environ.get("TEAMGRAPH_TOKEN", "").strip()


def env_agent() -> str:
    """Return `TEAMGRAPH_AGENT`, the agent to call as. Its token is minted on first use."""
    return os.environ.get("TEAMGRAPH_AGENT", "").strip()


def has_env_identity() -> bool:
    """Return whether the environment says who this session is, so that it needs no seat."""
    return bool(env_agent() or env_token())


def server_url() -> str:
    """Return `TEAMGRAPH_URL`, else the deployment that was last started or joined, else the default."""
    return normalize_url(os.environ.get("TEAMGRAPH_URL") or read_state(_server_file()).get("url") or DEFAULT_URL)


def remember_server(url: str) -> None:
    write_state(_server_file(), {"url": normalize_url(url)})


def save_login(url: str, login: Login) -> None:
    write_state(_login_file(url), login._asdict())


def load_login(url: str) -> Login:
    """Return this machine's login to a deployment. Raises Unauthenticated."""
    saved = read_state(_login_file(url))
    if not saved.keys() >= set(Login._fields):
        raise Unauthenticated(
            f"You are not logged in to {url}. Run `teamgraph up --detach`, or `teamgraph login {url}`."
        )
    return Login(*(saved[field] for field in Login._fields))


def agent_token_file(url: str, project: str, agent: str) -> str:
    return f"{_folder(url)}/agents/{quote(project)}/{quote(agent)}.json"


def connect(
    checkout: Checkout, agent: str = "", *, timeout_s: float = 30, transport: Transport = exchange
) -> CheckoutClient:
    """Return a client for a checkout.

    It calls with `TEAMGRAPH_TOKEN`; else as `TEAMGRAPH_AGENT` or `agent`, whose token is minted on first use; else
    as the person who is logged in.
    """
    client = CheckoutClient(checkout, transport)
    if token := env_token():
        client.token = token
    elif agent := env_agent() or agent:
        client.agent, client.token = agent, _agent_token(client, checkout, agent, timeout_s)
    else:
        client.token = load_login(client.url).token
    return client


def connect_as_person(checkout: Checkout) -> CheckoutClient:
    """Connect with this machine's login. Where there is none, `TEAMGRAPH_TOKEN` may hold one."""
    client = CheckoutClient(checkout)
    try:
        client.token = load_login(client.url).token
    except Unauthenticated:
        client.token = env_token()
        if not client.token:
            raise
    return client


def connect_as_agent(checkout: Checkout, agent: str, role: str | None = None) -> Client:
    """Connect as this agent, whoever the environment says is calling. It keeps the role that it was last given."""
    client = CheckoutClient(checkout)
    client.agent, client.token = agent, _agent_token(client, checkout, agent, 30, role)
    return client


def has_credentials(url: str) -> bool:
    """Return whether this home holds a login for the deployment, or only an agent's token, as in a sandbox."""
    return os.path.exists(_login_file(url)) or os.path.isdir(f"{_folder(url)}/agents")


def _mint_token(person: Client, checkout: Checkout, agent: str, role: str | None, timeout_s: float) -> str:
    """Create an agent's token, and first the project if the deployment has none."""
    try:
        return _create_token(person, agent, role, timeout_s)
    except NotFound:
        from teamgraph_core.client import membership

        membership.register(person, checkout, timeout_s)
        return _create_token(person, agent, role, timeout_s)


def _create_token(person: Client, agent: str, role: str | None, timeout_s: float) -> str:
    return person.request(TOKEN_CREATE, TokenCreate(agent=agent, role=role), timeout_s=timeout_s)["token"]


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
    # A token is revoked with the login that it was minted under.
    minted_under = digest(login.token)
    role = role or saved.get("role")
    if saved.get("login") != minted_under or "token" not in saved or saved.get("role") != role:
        person = CheckoutClient(checkout, client.transport)
        person.token = login.token
        saved = {"token": _mint_token(person, checkout, agent, role, timeout_s), "role": role, "login": minted_under}
        write_state(file, saved)
    return str(saved["token"])


def _server_file() -> str:
    return f"{home_folder()}/server.json"


def _login_file(url: str) -> str:
    return f"{_folder(url)}/login.json"


def _folder(url: str) -> str:
    return f"{home_folder()}/credentials/{quote(normalize_url(url))}"
