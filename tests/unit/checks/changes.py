"""Builds rules and changes for the engine's tests."""

from dataclasses import replace

from teamgraph_checks.change import Change
from teamgraph_checks.diffs import file_change
from teamgraph_checks.evaluation import evaluate
from teamgraph_contracts.operations.enforcement import EnforcedRule


def gate(*checks, **fields):
    return EnforcedRule(**{"id": "rule-1", "title": "Keep it tidy", "gate": True, "checks": checks} | fields)


def moved(old_path, path, old_text, new_text=None):
    return replace(file_change(path, old_text, new_text or old_text), status="renamed", old_path=old_path)


def found(rule, *files, stage="merge"):
    return evaluate([rule], Change(stage, files))


def places(rule, *files, stage="merge"):
    return [f"{each.path}:{each.line}" for each in found(rule, *files, stage=stage)]
