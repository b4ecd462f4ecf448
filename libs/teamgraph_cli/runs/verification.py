"""The job `verify`: runs the commands and the gate on a run's content, and reports what happened as evidence."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from teamgraph_checks.command_runner import CommandResult
from teamgraph_checks.git.changes import compare
from teamgraph_cli.gate.reports import PASSED
from teamgraph_cli.gate.work import Work
from teamgraph_cli.runs import gating
from teamgraph_cli.runs.build_products import discard_stale
from teamgraph_cli.runs.context import JobContext
from teamgraph_cli.runs.execution import Executor, executor
from teamgraph_cli.runs.review_warnings import find_warnings, list_some
from teamgraph_contracts.evidence import GATE, Evidence, describe
from teamgraph_contracts.operations.shipping import RUN_VERIFIED, RunVerified
from teamgraph_contracts.operations.workflow import CheckoutContent, Run
from teamgraph_core.errors import Invalid, TooLarge
from teamgraph_core.excerpts import shortened
from teamgraph_core.redaction import redact
from teamgraph_core.workspace.fingerprints import fingerprint_checkout

_GATE_CHARS = 2500


@dataclass(frozen=True)
class Verification:
    content: CheckoutContent
    """As it was before anything ran."""
    evidence: list[Evidence]
    warnings: list[str]

    @property
    def failure(self) -> Evidence | None:
        return next((each for each in self.evidence if each.outcome != "passed"), None)

    @property
    def passed(self) -> bool:
        return self.failure is None


def verify_due(context: JobContext, run: Run) -> None:
    """Gather the evidence that the run waits for, and report it."""
    content = _fingerprint(_folder(context, run), run)
    if run.content_id(content) == run.content:
        found = verify(context, run, run.to_verify or [])
    else:
        # Files were edited after the step was handed in, so evidence would be for content that nobody asked about.
        found = Verification(content, [], run.warnings or [])
    report = RunVerified(
        id=run.id, content=found.content, evidence=found.evidence, warnings=found.warnings, expected=run.content
    )
    context.connection.call(RUN_VERIFIED, report)


def verify(context: JobContext, run: Run, commands: Sequence[str], *, message: str | None = None) -> Verification:
    """Run these entries of the applied `[commands]`, or the gate, on the run's files, up to the first failure.

    The change is what differs from `run.base`. `message` is that of the commit that is to hold it.
    """
    folder, lines = _folder(context, run), context.policy.commands
    content, evidence = _fingerprint(folder, run), list[Evidence]()
    variables = discard_stale(folder, run.started)
    with (
        gating.snapshot(folder, run, content.base, message) as work,
        executor(context.checkout, run, sandbox=context.sandbox) as shell,
    ):
        change = compare(work.repository, content.base, work.tree, "draft", lambda path: False).change
        warnings = find_warnings(change.files, lines)
        verifier = _Verifier(context, run, content, shell, variables)
        for name in (name for name in commands if name == GATE or name in lines):
            context.progress(f"Running {'the gate' if name == GATE else f'{name}: {lines[name]}'}")
            evidence.append(verifier.gate(work) if name == GATE else verifier.command(name))
            context.progress(describe(evidence[-1]))
            if evidence[-1].outcome != "passed":
                break
    return Verification(content, evidence, warnings)


class _Verifier:
    """Produces evidence for one content."""

    def __init__(
        self, context: JobContext, run: Run, content: CheckoutContent, shell: Executor, variables: dict[str, str]
    ) -> None:
        self._context, self._run, self._content = context, run, content
        self._shell, self._variables = shell, variables
        self._results = {
            each.line: CommandResult(each.outcome, each.exit_code, each.duration_s, each.tail)
            for each in run.evidence or []
            if each.content == run.content_id(content) and each.outcome == "passed"
        }
        """By command line, so that a rule's `run` check does not repeat what has been run on this content."""

    def command(self, name: str) -> Evidence:
        line, limit_s = self._context.policy.commands[name], self._context.policy.project.command_timeout_s
        result = self._run_once(line, self._shell.root, limit_s)
        if result.outcome == "timed_out":
            advice = f"It did not end within {limit_s} s, the limit that `project.command_timeout_s` sets."
            result = replace(result, tail=f"{result.tail}\n\n{advice}".strip())
        return self._evidence(name, line, result)

    def gate(self, work: Work) -> Evidence:
        started = time.monotonic()
        try:
            report = gating.check_run(self._context.connection, self._run, work, self._run_once)
        except (Invalid, TooLarge) as error:
            # Trying again would end the same way, so the run must hear of it.
            reason = redact(shortened(error.message, _GATE_CHARS))
            return self._evidence(GATE, "", CommandResult("not_started", None, time.monotonic() - started, reason))
        # Unlike a command's output, the gate's has what matters most at its start. Its advice is at the end.
        text, advice = report.text(), "\n".join(report.notices)
        tail = redact(text) if len(text) <= _GATE_CHARS else f"{shortened(redact(text), _GATE_CHARS)}\n{advice}"
        status, duration_s = report.exit_status, time.monotonic() - started
        result = CommandResult("passed" if status == PASSED else "failed", status, duration_s, tail.strip())
        return self._evidence(GATE, "", result)

    def _run_once(self, line: str, root: Path, timeout_s: float) -> CommandResult:
        if line not in self._results:
            self._results[line] = self._shell.run(line, timeout_s, self._variables)
        return self._results[line]

    def _evidence(self, name: str, line: str, result: CommandResult) -> Evidence:
        """Return a result as evidence, which is a failure if the files did not stay the same meanwhile."""
        before = self._run.changes(self._content.files)
        # Not as a `CheckoutContent`, since a command may leave more files than that can hold.
        after = self._run.changes(fingerprint_checkout(self._shell.root, self._content.base)["files"])
        if paths := sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path)):
            outcome = "failed" if result.outcome == "passed" else result.outcome
            result = replace(result, outcome=outcome, tail=f"{result.tail}\n\n{_changed_meanwhile(paths)}".strip())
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


def _changed_meanwhile(paths: Sequence[str]) -> str:
    return (
        f"This result does not count, because files changed while the command ran: {list_some(paths)}. "
        "If the command produces them, delete them and add them to .gitignore. If it rewrites them, as a formatter "
        "does, check the result and complete the step again, or have a person put its checking form into [commands]."
    )


def _folder(context: JobContext, run: Run) -> Path:
    return Path(run.worktree).resolve() if run.worktree else context.checkout.root


def _fingerprint(folder: Path, run: Run) -> CheckoutContent:
    content = fingerprint_checkout(folder, run.base, run.documents or [], "head" if run.commits else None)
    return CheckoutContent.parse(content)
