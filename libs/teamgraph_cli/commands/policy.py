"""`teamgraph apply`."""

import typer

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import JsonFlag, print_json, printable

app = typer.Typer()


@app.command()
def apply(as_json: JsonFlag = False) -> None:
    """Put teamgraph.toml into force."""
    from teamgraph_cli.policy import apply_policy

    project = apply_policy(Connection(as_person=True))
    if as_json:
        print_json(project)
    else:
        roles = ", ".join(project["policy"]["roles"]) or "member"
        print(printable(f"The policy of {project['name']} is in force. Roles: {roles}."))
