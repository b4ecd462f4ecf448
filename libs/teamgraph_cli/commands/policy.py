"""`teamgraph apply`."""

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, print_reply
from teamgraph_cli.policy import apply_policy

app = typer.Typer()


@app.command()
def apply(as_json: JsonFlag = False) -> None:
    """Put teamgraph.toml into force."""
    project = apply_policy(Connection(as_person=True))
    roles = ", ".join(project.policy["roles"]) or "member"
    print_reply(project, f"The policy of {project.name} is in force. Roles: {roles}.", as_json)
