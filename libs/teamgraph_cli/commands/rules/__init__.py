"""`teamgraph rules`: a person's oversight of the team's rules. The server refuses a caller who is an agent."""

import typer

from teamgraph_cli.commands.rules import adding, administration, proposals
from teamgraph_cli.gate.replay import test_rule

app = typer.Typer()
rules = typer.Typer(no_args_is_help=True, help="See, change and waive the team's rules, and confirm proposals.")
app.add_typer(rules, name="rules")

rules.command("list")(administration.list_rules)
rules.command("show")(administration.show)
rules.command("add")(adding.add)
rules.command("edit")(administration.edit)
rules.command("test")(test_rule)
rules.command("merge")(administration.merge)
rules.command("retire")(administration.retire)
rules.command("de-escalate")(administration.deescalate)
rules.command("waive")(administration.waive)
rules.command("resolve")(administration.resolve)
rules.command("import")(proposals.import_rules)
rules.command("export")(adding.export)
rules.command("proposals")(proposals.proposals)
rules.command("confirm")(proposals.confirm)
rules.command("drop")(proposals.drop)
