"""What a rule's checks must pass before they are stored, whichever way they come in."""

from collections.abc import Sequence
from typing import Protocol

from teamgraph_checks.proof import validate_rule
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.checks import RuleCheck
from teamgraph_contracts.models import suggest
from teamgraph_contracts.operations.projects import Project
from teamgraph_core.errors import Forbidden, Invalid

_NOTHING_STORED = "Nothing was stored."


class CheckedRule(Protocol):
    @property
    def paths(self) -> Sequence[str]: ...
    @property
    def forbid(self) -> str: ...
    @property
    def require(self) -> str: ...
    @property
    def checks(self) -> Sequence[RuleCheck]: ...


def prove(place: str, rule: CheckedRule, project: Project | None) -> None:
    """Raise Invalid, naming the place, for a check that cannot work or does not tell its examples apart."""
    try:
        validate_rule(place, rule.paths, rule.forbid, rule.require, rule.checks)
    except Invalid as error:
        raise Invalid(f"{error.message} {_NOTHING_STORED}") from None
    commands = project.policy.commands if project else {}
    for index, check in enumerate(rule.checks):
        if check.command and check.command not in commands:
            raise Invalid(
                f"{_place(place, index)}.command: the policy in force has no {check.command!r} under [commands]."
                f"{suggest(check.command, commands)} A person adds the command line to teamgraph.toml and runs "
                f"`teamgraph apply`. {_NOTHING_STORED}"
            )


def require_permission(place: str, checks: Sequence[RuleCheck], caller: Caller) -> None:
    """Raise Forbidden if anyone but a person lets a model's answer block."""
    for index, check in enumerate(checks):
        if check.blocks and caller.kind != "person":
            raise Forbidden(
                f"{_place(place, index)}.blocks: only a person can let a model's answer block a change. "
                f"Leave it out. {_NOTHING_STORED}"
            )


def _place(place: str, index: int) -> str:
    return f"{place}.checks.{index}".removeprefix(".")
