"""Logins, people and tokens."""

import os
import sys
from typing import Annotated

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, print_json, print_table
from teamgraph_core.client import credentials
from teamgraph_core.client.http import Client
from teamgraph_core.client.urls import plain_url
from teamgraph_core.local.machine import give_up_url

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
    connection.ensure_project()
    _print_token(connection.call("token_create", {"agent": agent, "role": role}), as_json)


@app.command()
def login(
    url: Annotated[str, typer.Argument(help="The deployment's address.")],
    invitation: Annotated[str | None, typer.Argument(help="Left out, it is asked for or read from stdin.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Join a shared deployment with an invitation, and use it from now on."""
    url = plain_url(url)
    if invitation is None:
        invitation = typer.prompt("Invitation", hide_input=True) if sys.stdin.isatty() else sys.stdin.readline()
    joined = Client(url).log_in(str(invitation).strip())
    credentials.save_login(url, credentials.Login(joined["token"], joined["person"], joined["agent_prefix"]))
    credentials.remember_server(url)
    give_up_url(url)
    if as_json:
        print_json({"url": url, "person": joined["person"], "owner": joined["owner"]})
        return
    print(f"Logged in to {url} as {joined['person']}. Run `teamgraph init` in each repository.")
    if credentials.server_url() != url:
        print(f"TEAMGRAPH_URL is {os.environ['TEAMGRAPH_URL']}: unset it to use this login.", file=sys.stderr)


@app.command()
def bootstrap(name: Annotated[str, typer.Argument(help="The owner's name.")], as_json: JsonFlag = False) -> None:
    """Invite the first owner. Run it where the services run: it needs the bus's credentials."""
    from teamgraph_cli.bus_calls import call_over_bus
    from teamgraph_contracts.operations.people import PERSON_INVITE, PersonInvite

    invited = call_over_bus(PERSON_INVITE, PersonInvite.parse({"name": name, "owner": True}))
    _print_invitation(name, credentials.server_url(), invited.to_wire(), as_json)


@people.command()
def invite(
    name: str,
    owner: Annotated[bool, typer.Option("--owner", help="Let them invite and remove people too.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Print the command with which a person joins, or adds a machine."""
    connection, name = Connection.to_deployment(), name.removeprefix("@")
    invited = connection.call("person_invite", {"name": name, "owner": owner})
    _print_invitation(name, connection.client.url, invited, as_json)


@people.command("list")
def list_people(as_json: JsonFlag = False) -> None:
    """Show everyone in the deployment."""
    listed = Connection.to_deployment().call("person_list")
    rows = [(each["name"], "owner" if each["owner"] else "member", len(each["logins"])) for each in listed["people"]]
    print_json(listed) if as_json else print_table(("NAME", "IS", "LOGINS"), rows)


@people.command()
def remove(name: str, as_json: JsonFlag = False) -> None:
    """Remove a person, which ends their logins and every token minted under those. Their runs become yours."""
    name = name.removeprefix("@")
    Connection.to_deployment().call("person_remove", {"name": name})
    print_json({"removed": name}) if as_json else print(f"{name} is removed, and their tokens have ended.")


@tokens.command("list")
def list_tokens(as_json: JsonFlag = False) -> None:
    """Show your logins and tokens. An owner sees everyone's."""
    listed = Connection.to_deployment().call("token_list")
    columns = ("id", "kind", "name", "person", "project")
    rows = [(*(each.get(column) for column in columns), each["created"][:10]) for each in listed["tokens"]]
    print_json(listed) if as_json else print_table([name.upper() for name in (*columns, "created")], rows)


@tokens.command()
def revoke(id: Annotated[str, typer.Argument(help="From `tokens list`.")], as_json: JsonFlag = False) -> None:
    """End a token. Ending a login ends every token minted under it."""
    Connection.to_deployment().call("token_revoke", {"id": id})
    print_json({"revoked": id}) if as_json else print(f"The token {id} has ended.")


@tokens.command()
def ci(name: Annotated[str, typer.Argument(help="What to call it.")] = "ci", as_json: JsonFlag = False) -> None:
    """Print a new token that can check gates and index in every project, and do nothing else."""
    _print_token(Connection(as_person=True).call("ci_token_create", {"name": name}), as_json)


def _print_token(minted: dict[str, str], as_json: bool) -> None:
    print_json(minted) if as_json else print(minted["token"])


def _print_invitation(name: str, url: str, invited: dict[str, str], as_json: bool) -> None:
    if as_json:
        print_json({"url": url, **invited})
    else:
        print(f"{name} joins with this command, which works once, until {invited['expires'][:10]}:", file=sys.stderr)
        print(f"teamgraph login {url} {invited['invitation']}")
