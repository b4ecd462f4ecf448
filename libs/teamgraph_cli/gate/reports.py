"""A verdict for a person, for code scanning, and for GitHub's view of a pull request."""

import json
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from teamgraph_cli.output import printable
from teamgraph_contracts.operations.enforcement import Finding, Gated


@dataclass(frozen=True)
class Report:
    verdict: Gated
    checked: str
    """What was checked, such as "3 files changed since main"."""
    unread: list[str]
    warn_only: bool

    def text(self) -> str:
        lines = [f"{each.path}:{each.line}: {self._level(each)}: {_said(each)}" for each in self.verdict.findings]
        return printable("\n".join([*lines, *self._closing()]))

    def json(self) -> str:
        return _json(self.verdict.to_wire() | {"unread": self.unread, "warn_only": self.warn_only})

    def github(self) -> str:
        annotations = [
            f"::{self._level(each)} file={_property(each.path)},line={each.line},title={_property(each.title)}"
            f"::{_data(_said(each))}"
            for each in self.verdict.findings
        ]
        # The runner obeys a command anywhere in a line, so others' text is printed only as the data of one.
        return printable("\n".join([*annotations, *(f"::notice::{_data(line)}" for line in self._closing())]))

    def sarif(self) -> str:
        titles = {each.rule_id: each.title for each in self.verdict.findings}
        rules = [{"id": id, "shortDescription": {"text": title}} for id, title in titles.items()]
        run = {
            "tool": {"driver": {"name": "Teamgraph", "version": version("teamgraph"), "rules": rules}},
            "results": list(map(self._sarif_result, self.verdict.findings)),
        }
        return _json({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})

    def _sarif_result(self, finding: Finding) -> dict[str, Any]:
        place = {"artifactLocation": {"uri": quote(finding.path)}, "region": {"startLine": finding.line}}
        return {
            "ruleId": finding.rule_id,
            "level": self._level(finding),
            # SARIF reads `{8}` in a message as a placeholder, and patterns are full of those.
            "message": {"text": _said(finding).replace("{", "{{").replace("}", "}}")},
            "locations": [{"physicalLocation": place}],
            "partialFingerprints": {"teamgraphFinding/v1": finding.id},
        }

    def _level(self, finding: Finding) -> str:
        return "error" if finding.gate and not self.warn_only else "warning"

    def _closing(self) -> Iterator[str]:
        verdict = self.verdict
        if verdict.left_out:
            yield f"{verdict.left_out} more of the same are not listed."
        for each in verdict.addressed:
            yield f'Addressed "{each.title}" ({each.rule_id}): {each.reason}'
        for path in self.unread:
            yield f"Too large to check, and covered by no gate's pattern: {path}"
        for id in verdict.new_gates:
            yield f"This violation made {id} a gate. From the next run on, it blocks."
        if first := next((each for each in verdict.findings if each.gate), None):
            waive = shlex.join(["teamgraph", "rules", "waive", first.rule_id, "--finding", first.id])
            yield f"A false alarm? A person can waive it: {waive} --reason TEXT"
        gates = len({each.rule_id for each in verdict.findings if each.gate})
        outcome = f"{'Would be blocked' if self.warn_only else 'Blocked'} by {counted(gates, 'gate')}"
        facts = [
            self.checked,
            verdict.waived and f"{counted(verdict.waived, 'finding')} waived",
            verdict.violations_recorded and f"{counted(verdict.violations_recorded, 'violation')} recorded",
        ]
        yield f"{outcome if verdict.blocked else 'Passed'}: {', '.join(str(fact) for fact in facts if fact)}."


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _said(finding: Finding) -> str:
    return f"{finding.message} [finding {finding.id}]"


def _json(value: dict[str, Any]) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
