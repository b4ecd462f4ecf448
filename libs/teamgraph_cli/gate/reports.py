"""Formats a verdict for a person, for code scanning, and for GitHub's view of a pull request."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from teamgraph_cli.output import join_present, printable, to_json
from teamgraph_contracts.operations.enforcement import Finding, Gated


@dataclass(frozen=True)
class Report:
    verdict: Gated
    checked: str
    """What was checked, such as "3 files changed since main"."""
    unread: list[str]
    warn_only: bool

    def text(self) -> str:
        lines = [f"{each.path}:{each.line}: {self._level(each)}: {_message(each)}" for each in self.verdict.findings]
        return printable("\n".join([*lines, *self._summary()]))

    def json(self) -> str:
        return to_json(self.verdict.to_wire() | {"unread": self.unread, "warn_only": self.warn_only})

    def github(self) -> str:
        annotations = [
            f"::{self._level(each)} file={_escape_property(each.path)},line={each.line},"
            f"title={_escape_property(each.title)}::{_escape_data(_message(each))}"
            for each in self.verdict.findings
        ]
        # The runner obeys a command anywhere in a line, so others' text is printed only as the data of one.
        return printable("\n".join([*annotations, *(f"::notice::{_escape_data(line)}" for line in self._summary())]))

    def sarif(self) -> str:
        titles = {each.rule_id: each.title for each in self.verdict.findings}
        rules = [{"id": id, "shortDescription": {"text": title}} for id, title in titles.items()]
        run = {
            "tool": {"driver": {"name": "Teamgraph", "version": version("teamgraph"), "rules": rules}},
            "results": list(map(self._sarif_result, self.verdict.findings)),
        }
        return to_json({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})

    def _sarif_result(self, finding: Finding) -> dict[str, Any]:
        location = {"artifactLocation": {"uri": quote(finding.path)}, "region": {"startLine": finding.line}}
        return {
            "ruleId": finding.rule_id,
            "level": self._level(finding),
            # SARIF reads `{8}` in a message as a placeholder, and patterns are full of those.
            "message": {"text": _message(finding).replace("{", "{{").replace("}", "}}")},
            "locations": [{"physicalLocation": location}],
            "partialFingerprints": {"teamgraphFinding/v1": finding.id},
        }

    def _level(self, finding: Finding) -> str:
        return "error" if finding.gate and not self.warn_only else "warning"

    def _summary(self) -> Iterator[str]:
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
        outcome = f"{'Would be blocked' if self.warn_only else 'Blocked'} by {plural(gates, 'gate')}"
        waived = f"{plural(verdict.waived, 'finding')} waived" if verdict.waived else None
        recorded = f"{plural(count, 'violation')} recorded" if (count := verdict.violations_recorded) else None
        yield f"{outcome if verdict.blocked else 'Passed'}: {join_present(', ', self.checked, waived, recorded)}."


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _message(finding: Finding) -> str:
    return f"{finding.message} [finding {finding.id}]"


def _escape_data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _escape_property(text: str) -> str:
    return _escape_data(text).replace(":", "%3A").replace(",", "%2C")
