"""What a check finds, and the id under which a person can waive it."""

import hashlib
from typing import NamedTuple

from teamgraph_contracts.checks import CheckKind
from teamgraph_contracts.operations.enforcement import Breach, EnforcedRule, FindingKind
from teamgraph_core.excerpts import shortened

_MAX_PROBLEM_CHARS = 9000
_MAX_PATH_CHARS = 1000


class Hit(NamedTuple):
    """A breach, before it is tied to its rule."""

    kind: FindingKind
    problem: str
    path: str = ""
    line: int = 1
    text: str = ""
    """Tells it from other hits in the file, wherever it moves. Only its hash leaves the engine."""
    advisory: bool = False


def breach(rule: EnforcedRule, check: CheckKind, hit: Hit, advisory: bool = False) -> Breach:
    return Breach(
        id=finding_id(rule, hit),
        rule_id=rule.id,
        check=check,
        kind=hit.kind,
        path=hit.path if len(hit.path) <= _MAX_PATH_CHARS else shortened(hit.path, _MAX_PATH_CHARS),
        line=hit.line,
        problem=shortened(hit.problem, _MAX_PROBLEM_CHARS),
        advisory=advisory or hit.advisory,
    )


def finding_id(rule: EnforcedRule, hit: Hit) -> str:
    """Return the id of a finding. Stored waivers name it, so how it is derived must not change."""
    return short_hash("\n".join([rule.id, hit.kind, hit.path, hit.text]))


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]


def text_unknown(path: str) -> Hit:
    """Return the hit for a file whose whole text a check needs and the change lacks."""
    problem = "This file could not be checked, because the check needs all of its text and got only a part of it."
    return Hit("unchecked", problem, path)
