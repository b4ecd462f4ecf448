"""The kinds of check that the engine runs. `run` needs a checkout and `ask` a model, so their callers run those."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from teamgraph_checks import code, commands, commits, imports, lines, paths
from teamgraph_checks.breaches import Hit
from teamgraph_checks.change import Change
from teamgraph_checks.scope import Scope
from teamgraph_contracts.checks import CheckKind, RuleCheck


class Kind(NamedTuple):
    find: Callable[[RuleCheck, Scope], Iterable[Hit]]
    validate: Callable[[str, RuleCheck, Sequence[str]], None]
    """Takes the check's place, the check, and its globs or else the rule's. Raises Invalid, naming the place."""
    example: Callable[[RuleCheck, Sequence[str], str], Change]
    """Takes the check, the same globs, and the text of an example."""


KINDS: dict[CheckKind, Kind] = {
    "line": Kind(lines.find, lines.validate, lines.example),
    "code": Kind(code.find, code.validate, code.example),
    "import": Kind(imports.find, imports.validate, imports.example),
    "together": Kind(paths.find_together, paths.validate_together, paths.example),
    "frozen": Kind(paths.find_frozen, paths.validate_frozen, paths.example),
    "command": Kind(commands.find, commands.validate, commands.example),
    "commit": Kind(commits.find, commits.validate, commits.example),
}
