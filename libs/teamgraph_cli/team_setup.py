"""What `init --team` adds to a policy that has no team: roles, the workflow's settings, and commands that it tries."""

import contextlib
import textwrap
import tomllib
from collections.abc import Callable
from dataclasses import dataclass

from teamgraph_cli.discovery.search import Command, Discovery, discover
from teamgraph_cli.discovery.tables import commands_table, declared_commands
from teamgraph_cli.discovery.trial import Attempt, try_commands
from teamgraph_cli.policy import read_policy
from teamgraph_cli.team.starter import WORKFLOW_TABLE, team_policy
from teamgraph_cli.text import decode
from teamgraph_cli.wiring.edits import plan_edit
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.errors import Invalid, TeamgraphError
from teamgraph_core.workspace.checkout import POLICY_FILE, Checkout

Say = Callable[[str], None]

_RETRY = "`teamgraph doctor --commands`"
_OWN_COMMITS = """\
No commit is let through without a review: a run commits its own change, and `teamgraph run land` takes it in.
For your own work, and for these settings, use `git commit --no-verify`."""


@dataclass(frozen=True)
class NewTeam:
    checkout: Checkout
    discovery: Discovery | None
    """None if the policy has `[commands]` of its own."""
    sets_workflow: bool

    def add_to(self, text: str) -> str:
        """Append the team's tables to a policy. Roles and agents of other names stay. Raises Invalid."""
        tables = [
            commands_table(self.discovery.commands) if self.discovery else "",
            WORKFLOW_TABLE if self.sets_workflow else "",
            team_policy(self.checkout.root),
        ]
        text += "".join(f"\n{table}" for table in tables if table)
        try:
            tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise Invalid(
                f"The team cannot be added to {self.checkout.policy_file}, which has a role or an agent of its own in "
                "the way. Rename or remove any that is called neo, dev, doc, rev, val or admin, and run this again."
            ) from error
        return text

    def settle_commands(self, say: Say, *, trial: bool) -> list[Attempt]:
        """Say which commands there are, try them, and comment out those of ours that fail. Return the attempts."""
        policy = read_policy(self.checkout)
        commands = self.discovery.commands if self.discovery else declared_commands(policy)
        for note in self.discovery.notes if self.discovery else []:
            say(note)
        attempts = _try(self.checkout, policy, commands, say) if trial and commands else []
        if untried := commands[len(attempts) :]:
            say(f"These are in [commands] without a trial. {_RETRY} tries them:")
            say("\n".join(f"  {command.name}: {command.line}" for command in untried))
        failed = [attempt.command for attempt in attempts if not attempt.passed]
        if failed and self.discovery:
            # A check that was not reached cannot pass without its set-up either.
            failed += [each for each in untried if {setup.line for setup in each.needs} & {one.line for one in failed}]
            written, settled = commands_table(commands), commands_table(commands, failed)
            plan_edit(self.checkout.root, POLICY_FILE, lambda text: text.replace(written, settled)).apply()
            say(f"What did not pass is commented out in [commands]. Once it is mended, put it back and run {_RETRY}.")
        elif failed:
            say(f"Your [commands] are unchanged, and will hold up every run until they pass. {_RETRY} tries again.")
        if "test" not in read_policy(self.checkout).commands:
            say(f"Runs are reviewed, but NOT TESTED, until [commands] in {POLICY_FILE} has a `test`.")
        return attempts

    def closing_words(self) -> str:
        if self.checkout.git_folder is None:
            return "This is no git repository, so runs get no worktrees, and no commit is checked."
        if not self.sets_workflow:
            return (
                "Your [workflow] table is unchanged. `worktrees = true` there gives each run a branch and a worktree, "
                "and `required_for_commit = true` refuses a commit without a review."
            )
        has_commit = self.checkout.has_commit("HEAD")
        return _OWN_COMMITS if has_commit else f"{_OWN_COMMITS}\nA run needs a first commit to begin from."


def new_team(checkout: Checkout) -> NewTeam | None:
    """Return what is to be added, or None if the policy has both roles and agents."""
    stated = checkout.policy(decode)
    if stated.get("roles") and stated.get("agents"):
        return None
    discovery = None if "commands" in stated else discover(checkout.root)
    return NewTeam(checkout, discovery, sets_workflow="workflow" not in stated and checkout.git_folder is not None)


def _try(checkout: Checkout, policy: Policy, commands: list[Command], say: Say) -> list[Attempt]:
    limit_s = policy.project.command_timeout_s
    say(f"Trying the commands in a fresh worktree, for at most {limit_s} s each. Ctrl-C skips the rest.")
    attempts: list[Attempt] = []
    try:
        with contextlib.closing(try_commands(checkout, policy, commands, lambda line: say(f"  {line}"))) as trial:
            for attempt in trial:
                attempts.append(attempt)
                say(_describe(attempt))
    except KeyboardInterrupt:
        say("  The trial was interrupted.")
    except TeamgraphError as error:
        say(f"  The trial could not go on. {error.message}")
    return attempts


def _describe(attempt: Attempt) -> str:
    lines = [f"{attempt.command.name} {attempt.summary}.", textwrap.indent(attempt.tail, "│ "), *attempt.advice]
    return textwrap.indent("\n".join(filter(None, lines)), "    ")
