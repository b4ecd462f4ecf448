"""Logins, people and tokens."""

import os
import sys
from typing import Annotated

import typer

from teamgraph_cli.calls import as_received
from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, print_reply, table
from teamgraph_cli.project import ensure_project
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations import people as api
from teamgraph_core.client import credentials
from teamgraph_core.client.http import Client
from teamgraph_core.client.port_lock import release_url
from teamgraph_core.client.urls import normalize_url

app = typer.Typer()
people = typer.Typer(no_args_is_help=True, help="Invite, list and remove people.")
tokens = typer.Typer(no_args_is_help=True, help="List and revoke tokens, and make one for CI.")
app.add_typer(people, name="people")
app.add_typer(tokens, name="tokens")


@app.command()
def token(
    agent: Annotated[str, typer.Argument(help="The agent's name.")],
    role: Annotated[str | None, typer.Option(help="A role from teamgraph.toml.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Print a new token for an agent in this project."""
    connection = Connection(as_person=True)
    ensure_project(connection)
    created = connection.call(api.TOKEN_CREATE, api.TokenCreate(agent=agent, role=role))
    print_reply(created, created.token, as_json)


@app.command()
def login(
    url: Annotated[str, typer.Argument(help="The deployment's address.")],
    invitation: Annotated[str | None, typer.Argument(help="Left out, it is asked for or read from stdin.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Join a shared deployment with an invitation, and use it from now on."""
    url = normalize_url(url)
    if invitation is None:
        invitation = typer.prompt("Invitation", hide_input=True) if sys.stdin.isatty() else sys.stdin.readline()
    joined = api.NewLogin.model_validate(Client(url).log_in(str(invitation).strip()))
    credentials.save_login(url, credentials.Login(joined.token, joined.person, joined.agent_prefix))
    credentials.remember_server(url)
    release_url(url)
    text = f"Logged in to {url} as {joined.person}. Run `teamgraph init` in each repository."
    print_reply({"url": url, "person": joined.person, "owner": joined.owner}, text, as_json)
    if credentials.server_url() != url and not as_json:
        print(f"TEAMGRAPH_URL is {os.environ['TEAMGRAPH_URL']}: unset it to use this login.", file=sys.stderr)


@app.command()
def bootstrap(name: Annotated[str, typer.Argument(help="The owner's name.")], as_json: JsonFlag = False) -> None:
    """Invite the first owner. Run it where the services run: it needs the bus's credentials."""
    from teamgraph_cli.bus_calls import call_over_bus  # The NATS client would double the others' start-up time.

    invited = call_over_bus(api.PERSON_INVITE, api.PersonInvite(name=name, owner=True))
    _print_invitation(name, credentials.server_url(), invited, as_json)


@people.command()
def invite(
    name: str,
    owner: Annotated[bool, typer.Option("--owner", help="Let them invite and remove people too.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Print the command with which a person joins, or adds a machine."""
    connection, name = Connection.to_deployment(), name.removeprefix("@")
    invited = connection.call(api.PERSON_INVITE, api.PersonInvite(name=name, owner=owner))
    _print_invitation(name, connection.client.url, invited, as_json)


@people.command("list")
def list_people(as_json: JsonFlag = False) -> None:
    """Show everyone in the deployment."""
    listed = Connection.to_deployment().call(api.PERSON_LIST, NoArguments())
    rows = [(each.name, "owner" if each.owner else "member", len(each.logins)) for each in listed.people]
    print_reply(listed, table(("NAME", "IS", "LOGINS"), rows), as_json)


@people.command()
def remove(name: str, as_json: JsonFlag = False) -> None:
    """Remove a person, which ends their logins and every token minted under those. Their runs become yours."""
    name = name.removeprefix("@")
    Connection.to_deployment().call(api.PERSON_REMOVE, api.PersonName(name=name))
    print_reply({"removed": name}, f"{name} is removed, and their tokens have ended.", as_json)


@tokens.command("list")
def list_tokens(as_json: JsonFlag = False) -> None:
    """Show your logins and tokens. An owner sees everyone's."""
    listed = Connection.to_deployment().call(api.TOKEN_LIST, NoArguments())
    rows = [(each.id, each.kind, each.name, each.person, each.project, each.created.date()) for each in listed.tokens]
    print_reply(listed, table(("ID", "KIND", "NAME", "PERSON", "PROJECT", "CREATED"), rows), as_json)


@tokens.command()
def revoke(id: Annotated[str, typer.Argument(help="From `tokens list`.")], as_json: JsonFlag = False) -> None:
    """End a token. Ending a login ends every token minted under it."""
    Connection.to_deployment().call(api.TOKEN_REVOKE, api.TokenRevoke(id=id))
    print_reply({"revoked": id}, f"The token {id} has ended.", as_json)


@tokens.command()
def ci(name: Annotated[str, typer.Argument(help="What to call it.")] = "ci", as_json: JsonFlag = False) -> None:
    """Print a new token that can check gates and index in every project, and do nothing else."""
    created = Connection(as_person=True).call(api.CI_TOKEN_CREATE, api.CiTokenCreate(name=name))
    print_reply(created, created.token, as_json)


def _print_invitation(name: str, url: str, invited: api.Invitation, as_json: bool) -> None:
    if not as_json:
        print(f"{name} joins with this command, which works once, until {invited.expires.date()}:", file=sys.stderr)
    print_reply({"url": url, **as_received(invited)}, f"teamgraph login {url} {invited.invitation}", as_json)
