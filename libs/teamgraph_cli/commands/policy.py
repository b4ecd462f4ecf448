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
    sentences = [f"The policy of {project.name} is in force. Roles: {roles}."]
    if rules := project.policy.get("rules"):
        gates = [name for name, rule in rules.items() if rule["level"] == "ci-gate"]
        sentences.append(f"Rules: {len(rules)}. Gates: {', '.join(gates) or 'none'}.")
    if commands := project.policy.get("commands"):
        sentences.append(f"Commands: {', '.join(commands)}.")
    print_reply(project, "\n".join([" ".join(sentences), *(project.notices or [])]), as_json)
