"""The job `verify`: runs the commands and the gate on a run's content, and reports what happened as evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from teamgraph_checks.git.changes import compare
from teamgraph_cli.runs import gating
from teamgraph_cli.runs.build_products import discard_stale
from teamgraph_cli.runs.context import JobContext
from teamgraph_cli.runs.evidence import EvidenceCollector
from teamgraph_cli.runs.execution import executor
from teamgraph_cli.runs.messages import commit_message
from teamgraph_cli.runs.preparing import SETUP
from teamgraph_cli.runs.review_warnings import find_warnings
from teamgraph_cli.runs.suite_patterns import DEPENDENCY_FILES
from teamgraph_cli.runs.worktrees.ignored import ignored_sources
from teamgraph_contracts.evidence import GATE, Evidence, describe
from teamgraph_contracts.operations.shipping import RUN_VERIFIED, RunVerified
from teamgraph_contracts.operations.workflow import CheckoutContent, Run
from teamgraph_core.paths import selected
from teamgraph_core.workspace.fingerprints import fingerprint_checkout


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
    # If files were edited after the step was handed in, evidence would be for content that nobody asked about.
    found = _gather(context, run, content) if run.content_id(content) == run.content else Verification(content, [], [])
    if found.failure and found.failure.command == GATE and context.show(run.id).last_event != run.last_event:
        # The step was handed in again meanwhile, and the gate has yet to read the new note.
        found = replace(found, evidence=found.evidence[:-1])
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
        if not shell.sandboxed:
            context.progress(f"The commands run without a sandbox, with all your rights. {shell.why_plain}")
        change = compare(work.repository, content.base, work.tree, "draft", lambda path: False).change
        ignored = ignored_sources(folder, run.left_out or []) if run.worktree else []
        warnings = find_warnings(change.files, lines, ignored)
        collector = EvidenceCollector(context, run, content, work, shell, variables)
        for name in (name for name in commands if name == GATE or name in lines):
            context.progress(f"Running {'the gate' if name == GATE else f'{name}: {lines[name]}'}")
            evidence.append(collector.gate() if name == GATE else collector.command(name))
            context.progress(describe(evidence[-1]))
            if evidence[-1].outcome != "passed":
                break
    return Verification(content, evidence, warnings)


def _gather(context: JobContext, run: Run, content: CheckoutContent) -> Verification:
    commands = run.to_verify or []
    # What an agent installs stays in its own sandbox, so a dependency that it has added is missing here.
    needs_setup = SETUP not in commands and commands != [GATE] and _changes_dependencies(run, content)
    message = commit_message(run, context.connection.client.project) if run.worktree else None
    found = verify(context, run, [SETUP, *commands] if needs_setup else commands, message=message)
    if needs_setup and (failure := found.failure) and failure.command == SETUP:
        return replace(found, evidence=[_as_first_command(context, run, failure)])
    return found


def _changes_dependencies(run: Run, content: CheckoutContent) -> bool:
    return any(selected(path, DEPENDENCY_FILES) for path in run.changes(content.files))


def _as_first_command(context: JobContext, run: Run, setup: Evidence) -> Evidence:
    """Return a failed set-up as evidence for the command that it kept from running, which the run waits for."""
    name = next(iter(run.to_verify or []), GATE)
    tail = f"The change edits dependencies, so set-up ran first: {describe(setup)}.\n{setup.tail}"
    line = context.policy.commands.get(name, "")
    return setup.replace(command=name, line=line, outcome="not_started", exit_code=None, tail=tail)


def _folder(context: JobContext, run: Run) -> Path:
    return Path(run.worktree).resolve() if run.worktree else context.checkout.root


def _fingerprint(folder: Path, run: Run) -> CheckoutContent:
    content = fingerprint_checkout(folder, run.base, run.documents or [], "head" if run.commits else None)
    return CheckoutContent.parse(content)
