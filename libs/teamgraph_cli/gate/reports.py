"""Formats a verdict for a person, for code scanning, and for GitHub's view of a pull request."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from teamgraph_cli.output import join_present, printable, to_json
from teamgraph_contracts.operations.enforcement import Finding, Gated
from teamgraph_core.errors import Invalid
from teamgraph_core.workspace.checkout import POLICY_FILE

PASSED, BLOCKED, COULD_NOT_CHECK = 0, 1, 2


@dataclass(frozen=True)
class Report:
    verdict: Gated
    checked: str
    """What was checked, such as "3 files changed since main"."""
    unread: list[str]
    warn_only: bool
    notices: Sequence[str] = ()
    problem: str = ""
    """Why the change cannot pass, apart from its findings."""
    names_in_file: Mapping[str, str] = field(default_factory=dict)
    """The key under `[rules]` of each rule, by id, if false alarms are waived in the file."""

    @property
    def exit_status(self) -> int:
        if self._blocking() and not self.warn_only:
            return BLOCKED
        return COULD_NOT_CHECK if self._unchecked() or self.problem else PASSED

    def text(self) -> str:
        lines = map(self._line, self.verdict.findings)
        return printable("\n".join([*lines, *self._summary()]))

    def json(self) -> str:
        own = {"unread": self.unread, "warn_only": self.warn_only, "notices": list(self.notices)}
        return to_json(self.verdict.to_wire() | own | (Invalid(self.problem).to_wire() if self.problem else {}))

    def github(self) -> str:
        annotations = list(map(self._annotation, self.verdict.findings))
        # The runner obeys a command anywhere in a line, so others' text is printed only as the data of one.
        for line in self._summary():
            annotations.append(f"::{'error' if line == self.problem else 'notice'}::{_escape_data(line)}")
        return printable("\n".join(annotations))

    def sarif(self) -> str:
        titles = {each.rule_id: each.title for each in self.verdict.findings}
        rules = [{"id": id, "shortDescription": {"text": title}} for id, title in titles.items()]
        notifications = [{"level": "note", "message": _sarif_message(notice)} for notice in self.notices]
        if self.problem:
            notifications.append({"level": "error", "message": _sarif_message(self.problem)})
        is_complete = not (self._unchecked() or self.problem)
        run = {
            "invocations": [{"executionSuccessful": is_complete, "toolExecutionNotifications": notifications}],
            "tool": {"driver": {"name": "Teamgraph", "version": version("teamgraph"), "rules": rules}},
            "results": list(map(self._sarif_result, self.verdict.findings)),
        }
        return to_json({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})

    def _line(self, finding: Finding) -> str:
        place = f"{finding.path}:{finding.line}: " if finding.path else ""
        # A command's output is indented, so that none of its lines reads as a finding.
        return f"{place}{self._level(finding)}: {_message(finding)}".replace("\n", "\n    ")

    def _annotation(self, finding: Finding) -> str:
        place = f"file={_escape_property(finding.path)},line={finding.line}," if finding.path else ""
        title = _escape_property(finding.title)
        return f"::{self._level(finding)} {place}title={title}::{_escape_data(_message(finding))}"

    def _sarif_result(self, finding: Finding) -> dict[str, Any]:
        # GitHub refuses a result that has no location, so one that concerns no file points at the policy.
        uri = quote(finding.path or POLICY_FILE)
        location = {"artifactLocation": {"uri": uri}, "region": {"startLine": finding.line}}
        return {
            "ruleId": finding.rule_id,
            "level": self._level(finding),
            "message": _sarif_message(_message(finding)),
            "locations": [{"physicalLocation": location}],
            "partialFingerprints": {"teamgraphFinding/v1": finding.id},
        }

    def _level(self, finding: Finding) -> str:
        return "error" if finding.gate and (finding.kind == "unchecked" or not self.warn_only) else "warning"

    def _blocking(self) -> list[Finding]:
        return [each for each in self.verdict.findings if each.gate and each.kind != "unchecked"]

    def _unchecked(self) -> list[Finding]:
        return [each for each in self.verdict.findings if each.gate and each.kind == "unchecked"]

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
        yield from self.notices
        if self.problem:
            yield self.problem
        if blocking := self._blocking():
            yield f"A false alarm? {self._how_to_waive(blocking[0])}"
        waived = f"{plural(verdict.waived, 'finding')} waived" if verdict.waived else None
        recorded = f"{plural(count, 'violation')} recorded" if (count := verdict.violations_recorded) else None
        yield f"{self._outcome()}: {join_present(', ', self.checked, waived, recorded)}."

    def _how_to_waive(self, finding: Finding) -> str:
        if name := self.names_in_file.get(finding.rule_id):
            table = f'rules."{name}"' if "." in name else f"rules.{name}"
            return f'In a change of its own, add "{finding.id}" to `waived` under [{table}] in {POLICY_FILE}.'
        waive = shlex.join(["teamgraph", "rules", "waive", finding.rule_id, "--finding", finding.id])
        return f"A person can waive it: {waive} --reason TEXT"

    def _outcome(self) -> str:
        blocking, unchecked = self._blocking(), self._unchecked()
        if blocking:
            outcome = f"{'Would be blocked' if self.warn_only else 'Blocked'} by {_gates(blocking)}"
            return f"{outcome}, and could not check {_gates(unchecked)}" if unchecked else outcome
        if unchecked:
            return f"Could not check {_gates(unchecked)}"
        return "Not passed" if self.problem else "Passed"


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _gates(findings: Sequence[Finding]) -> str:
    return plural(len({each.rule_id for each in findings}), "gate")


def _message(finding: Finding) -> str:
    first, line_break, output = finding.message.partition("\n")
    return f"{first} [finding {finding.id}]{line_break}{output}"


def _sarif_message(text: str) -> dict[str, str]:
    # SARIF reads `{8}` in a message as a placeholder, and patterns are full of those.
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _escape_data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _escape_property(text: str) -> str:
    return _escape_data(text).replace(":", "%3A").replace(",", "%2C")
