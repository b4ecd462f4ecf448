"""Turns the results of commands and of the gate into evidence, which holds only for files that stayed the same."""

import shlex
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from teamgraph_checks.command_runner import CommandResult
from teamgraph_cli.gate.reports import PASSED
from teamgraph_cli.gate.work import Work
from teamgraph_cli.runs import gating
from teamgraph_cli.runs.context import JobContext
from teamgraph_cli.runs.execution import Executor
from teamgraph_cli.runs.review_warnings import list_some
from teamgraph_contracts.evidence import GATE, Evidence
from teamgraph_contracts.operations.workflow import CheckoutContent, Run
from teamgraph_core.errors import Invalid, TooLarge
from teamgraph_core.excerpts import shortened
from teamgraph_core.redaction import redact
from teamgraph_core.workspace.fingerprints import fingerprint_checkout

_GATE_CHARS = 2500
_LIST_EDITED = (
    'export GIT_INDEX_FILE="$(mktemp -d)/index"; git read-tree {tree} && '
    "git -c core.quotePath=false diff --name-only --no-renames --ignore-submodules 2>/dev/null"
)


class EvidenceCollector:
    """Runs commands on one content of a run, which `work` holds as a tree."""

    def __init__(
        self,
        context: JobContext,
        run: Run,
        content: CheckoutContent,
        work: Work,
        shell: Executor,
        variables: dict[str, str],
    ) -> None:
        self._context, self._run, self._content, self._work = context, run, content, work
        self._shell, self._variables = shell, variables
        self._passed_earlier = {
            each.line: CommandResult(each.outcome, each.exit_code, each.duration_s, each.tail)
            for each in run.evidence or []
            if each.content == run.content_id(content) and each.outcome == "passed"
        }
        self._results: dict[str, CommandResult] = {}
        self._differed_in_layer: set[str] | None = None

    def command(self, name: str) -> Evidence:
        line, limit_s = self._context.policy.commands[name], self._context.policy.project.command_timeout_s
        result = self._run_once(line, limit_s)
        if result.outcome == "timed_out":
            result = _adding(
                result, f"It did not end within {limit_s} s, the limit that `project.command_timeout_s` sets."
            )
        return self._evidence(name, line, result)

    def gate(self) -> Evidence:
        started = time.monotonic()
        try:
            report = gating.check_run(self._context.connection, self._run, self._work, self._run_for_rule)
        except (Invalid, TooLarge) as error:
            # Trying again would end the same way, so the run must hear of it.
            reason = redact(shortened(error.message, _GATE_CHARS))
            return self._evidence(GATE, "", CommandResult("not_started", None, time.monotonic() - started, reason))
        text, status = redact(report.text()), report.exit_status
        if len(text) > _GATE_CHARS:
            # Unlike a command, the gate begins with what matters most.
            text = "\n".join([shortened(text, _GATE_CHARS), *report.notices])
        result = CommandResult("passed" if status == PASSED else "failed", status, time.monotonic() - started, text)
        return self._evidence(GATE, "", result)

    def _run_for_rule(self, line: str, root: Path, timeout_s: float) -> CommandResult:
        return self._passed_earlier.get(line) or self._run_once(line, timeout_s)

    def _run_once(self, line: str, timeout_s: float) -> CommandResult:
        if line not in self._results:
            if self._differed_in_layer is None:
                self._differed_in_layer = self._differing_in_layer()
            self._results[line] = self._shell.run(line, timeout_s, self._variables)
        return self._results[line]

    def _evidence(self, name: str, line: str, result: CommandResult) -> Evidence:
        if paths := self._changed_meanwhile():
            outcome = "failed" if result.outcome == "passed" else result.outcome
            result = _adding(replace(result, outcome=outcome), _advice_on(paths))
        return Evidence(
            command=name,
            line=line,
            outcome=result.outcome,
            exit_code=result.exit_code,
            duration_s=round(result.duration_s, 2),
            tail=result.tail,
            content=self._run.content_id(self._content),
            sandboxed=self._shell.sandboxed,
        )

    def _changed_meanwhile(self) -> list[str]:
        before = self._run.changes(self._content.files)
        # Not as a `CheckoutContent`, since a command may leave more files than that can hold.
        after = self._run.changes(fingerprint_checkout(self._shell.root, self._content.base)["files"])
        paths = {path for path in before.keys() | after.keys() if before.get(path) != after.get(path)}
        if self._differed_in_layer is not None:
            paths |= self._differing_in_layer() - self._differed_in_layer
        return sorted(paths)

    def _differing_in_layer(self) -> set[str]:
        """Return the files that are not as the content has them, where commands write to a layer over the checkout.

        A linter that mends a file there would otherwise pass for the file that it did not mend.
        """
        if self._run.worktree or not self._shell.sandboxed:
            return set()
        line = _LIST_EDITED.format(tree=shlex.quote(self._work.tree))
        listed = self._shell.run(line, self._context.policy.project.command_timeout_s)
        return set(self._run.changes(dict.fromkeys(listed.tail.splitlines(), "")))


def _adding(result: CommandResult, advice: str) -> CommandResult:
    return replace(result, tail=f"{result.tail}\n\n{advice}".strip())


def _advice_on(paths: Sequence[str]) -> str:
    return (
        f"This result does not count, because files changed while the command ran: {list_some(paths)}. "
        "If the command produces them, delete them and add them to .gitignore. If it rewrites them, as a formatter "
        "does, run it yourself and complete the step again, or have a person put its checking form into [commands]."
    )
