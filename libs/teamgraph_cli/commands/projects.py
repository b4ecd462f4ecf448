"""`teamgraph projects`."""

from typing import Annotated

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, YesFlag, confirm_irreversible, defers_to_subcommand, print_reply, table
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.backup import PROJECT_FORGET, ProjectForget
from teamgraph_contracts.operations.projects import PROJECT_LIST
from teamgraph_core.errors import Invalid

app = typer.Typer()
projects = typer.Typer()
app.add_typer(projects, name="projects")


@projects.callback(invoke_without_command=True)
def list_by_default(context: typer.Context, as_json: JsonFlag = False) -> None:
    """List and forget projects. By itself, it lists them."""
    if not defers_to_subcommand(context, as_json):
        list_projects(as_json)


@projects.command("list")
def list_projects(as_json: JsonFlag = False) -> None:
    """Show every project of the deployment."""
    listed = Connection.to_deployment().call(PROJECT_LIST, NoArguments())
    rows = [(each.id, each.name, each.git_url or each.path) for each in listed.projects]
    print_reply(listed, table(("ID", "NAME", "SOURCE"), rows), as_json)


@projects.command()
def forget(
    project: Annotated[str, typer.Argument(help="Its id or name.")], yes: YesFlag = False, as_json: JsonFlag = False
) -> None:
    """Delete a project for good: its memory, index, messages, board, queued work and agents' tokens."""
    connection = Connection.to_deployment()
    known = connection.call(PROJECT_LIST, NoArguments()).projects
    ids = [each.id for each in known if each.id == project] or [each.id for each in known if each.name == project]
    if len(ids) > 1:
        raise Invalid(f"Several projects have the name {project!r}. Give an id: {', '.join(ids)}.")
    id = ids[0] if ids else project
    confirm_irreversible(f"Delete all that {connection.client.url} holds of {project}, for good?", yes)
    connection.call(PROJECT_FORGET, ProjectForget(id=id))
    print_reply({"forgotten": id}, f"{project} is forgotten. Earlier backups still hold it.", as_json)
