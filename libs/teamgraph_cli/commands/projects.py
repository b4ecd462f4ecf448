"""`teamgraph projects`."""

from typing import Annotated

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, YesFlag, confirm_for_good, defers_to_subcommand, print_json, print_table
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
    listed = Connection.to_deployment().call("project_list")
    rows = [(each["id"], each["name"], each.get("git_url") or each.get("path")) for each in listed["projects"]]
    print_json(listed) if as_json else print_table(("ID", "NAME", "SOURCE"), rows)


@projects.command()
def forget(
    project: Annotated[str, typer.Argument(help="Its id or name.")], yes: YesFlag = False, as_json: JsonFlag = False
) -> None:
    """Delete a project for good: its memory, index, messages, board, queued work and agents' tokens."""
    connection = Connection.to_deployment()
    known = connection.call("project_list")["projects"]
    ids = [each["id"] for each in known if each["id"] == project]
    ids = ids or [each["id"] for each in known if each["name"] == project] or [project]
    if len(ids) > 1:
        raise Invalid(f"Several projects have the name {project!r}. Give an id: {', '.join(ids)}.")
    confirm_for_good(f"Delete all that {connection.client.url} holds of {project}, for good?", yes)
    connection.call("project_forget", {"id": ids[0]}, timeout_s=610)
    print_json({"forgotten": ids[0]}) if as_json else print(f"{project} is forgotten. Earlier backups still hold it.")
