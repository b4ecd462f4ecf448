"""Replays a branch's merged changes under a rule, to show what it would have blocked. It only reads git."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from teamgraph_checks.change import Change
from teamgraph_checks.evaluation import evaluate
from teamgraph_checks.git.changes import changed_names, compare, own_commits
from teamgraph_checks.git.repository import Repository
from teamgraph_checks.scope import covers
from teamgraph_checks.verdict import decide
from teamgraph_contracts.backtests import Backtest, BlockedChange
from teamgraph_contracts.checks import CheckKind
from teamgraph_contracts.operations.enforcement import MAX_COMMITS, EnforcedRule, Finding
from teamgraph_core.excerpts import shortened
from teamgraph_core.paths import matches
from teamgraph_core.redaction import redact
from teamgraph_core.workspace.git import GitFailed

_NOT_IN_HISTORY: dict[CheckKind, str] = {
    "command": "git keeps no commands",
    "run": "it would run old code",
    "ask": "it would ask the model each time",
}
_MAX_PLACES = 5
_MAX_SUBJECT_CHARS = 200


class _Merged(NamedTuple):
    """A commit on the branch's first-parent line. A merge stands for all that it brought in."""

    id: str
    parent: str
    """The first one. It is empty for the first commit."""
    date: str
    subject: str


def backtest(
    root: Path, rule: EnforcedRule, *, branch: str = "", last: int = 100, timeout_s: float | None = None
) -> Backtest:
    """Replay the last changes of a branch, or of the default one. Raises GitFailed if the folder is no repository."""
    deadline = None if timeout_s is None else time.monotonic() + timeout_s
    kinds = {check.kind for check in rule.checks}
    gate = rule.replace(gate=True, checks=[check for check in rule.checks if check.kind not in _NOT_IN_HISTORY])
    with Repository(root) as repository:
        name, history, is_cut = _history(repository, branch, last)
        result = Backtest(branch=name, not_replayed=[kind for kind in _NOT_IN_HISTORY if kind in kinds])
        if history:
            result = result.replace(unmatched_globs=_unmatched_globs(repository, history[0].id, rule))
        # A rule that never had a check is replayed: as a gate, it holds up every change that it covers.
        if rule.checks and not (gate.checks or gate.forbid or gate.require):
            return result
        changed = changed_names(repository, {merged.id: merged.parent for merged in history})
        replayed, blocked, unchecked = 0, [], 0
        for merged in history:
            if deadline is not None:
                repository.timeout_s = deadline - time.monotonic()
                if repository.timeout_s <= 0:
                    break
            try:
                outcome = _replay(repository, gate, merged, changed[merged.id])
            except GitFailed:
                if deadline is not None and time.monotonic() >= deadline:
                    break
                outcome = "unchecked"
            replayed += 1
            if isinstance(outcome, BlockedChange):
                blocked.append(outcome)
            elif outcome == "unchecked":
                unchecked += 1
    timed_out = replayed < len(history)
    paths = (path for merged in history[:replayed] for path in changed[merged.id])
    result = result.replace(
        untouched=bool(replayed) and not blocked and not any(_is_checked(gate, path) for path in paths)
    )
    return result.replace(replayed=replayed, blocked=blocked, unchecked=unchecked, shallow=is_cut, timed_out=timed_out)


def summary(result: Backtest) -> str:
    """Return the outcome in a few sentences, with whatever was not replayed."""
    sentences = []
    if result.replayed:
        changes = "change" if result.replayed == 1 else "changes"
        count = len(result.blocked) or "none"
        sentences.append(f"It would have blocked {count} of the last {result.replayed} {changes} on {result.branch}.")
    else:
        sentences.append(f"No change on {result.branch} was replayed.")
    if result.untouched:
        sentences.append("None of them touched its files, so that says little.")
    if result.unchecked:
        sentences.append(f"{result.unchecked} could not be checked in full.")
    if result.timed_out:
        sentences.append("The time ran out there. `teamgraph rules test ID` has no limit.")
    elif result.shallow:
        sentences.append("This clone is shallow, and `git fetch --unshallow` gets the rest.")
    sentences += (f"Its `{kind}` check is not replayed, as {_NOT_IN_HISTORY[kind]}." for kind in result.not_replayed)
    if result.unmatched_globs:
        globs = ", ".join(f"`{glob}`" for glob in result.unmatched_globs)
        sentences.append(f"No file there matches {globs}. A glob with a slash starts at the top of the repository.")
    return " ".join(sentences)


def _unmatched_globs(repository: Repository, commit: str, rule: EnforcedRule) -> list[str]:
    of_checks = (glob for check in rule.checks for glob in (*check.paths, *check.needs, *check.unless))
    globs = [glob for glob in dict.fromkeys([*rule.paths, *of_checks]) if not glob.startswith("!")]
    if not globs:
        return []
    paths = repository.run("ls-tree", "-rz", "--name-only", "--full-tree", commit).decode(errors="replace").split("\0")
    return [glob for glob in globs if not any(matches(path, glob) for path in paths[:-1])]


def _is_checked(rule: EnforcedRule, path: str) -> bool:
    if rule.forbid or rule.require or not rule.checks:
        return covers(rule, path)
    return any(covers(rule, path, check) for check in rule.checks)


def _history(repository: Repository, branch: str, last: int) -> tuple[str, list[_Merged], bool]:
    """Return the branch's name, its last changes, and whether a shallow clone ends before they do."""
    is_shallow = repository.is_shallow
    name, tip = _tracked_branch(repository, branch)
    if not tip:
        return name, [], False
    options = ("--first-parent", f"--max-count={last}", "-z", "--no-show-signature", "--encoding=UTF-8")
    log = repository.run("log", *options, "--format=%H%n%P%n%cs%n%s", tip, "--").decode(errors="replace")
    entries = (entry.split("\n", 3) for entry in log.split("\0")[:-1])
    history = [_Merged(id, parents.partition(" ")[0], date, subject) for id, parents, date, subject in entries]
    # Where a shallow clone ends, a commit would seem to have written every file.
    if is_shallow and not history[-1].parent and repository.parents(history[-1].id):
        return name, history[:-1], True
    return name, history, False


def _tracked_branch(repository: Repository, branch: str) -> tuple[str, str]:
    """Return the name and tip of the branch, or of its copy from origin unless the local one is ahead of that."""
    local = (branch or repository.default_branch() or "HEAD").removeprefix("origin/")
    here, there = repository.commit_id(local), repository.commit_id(f"origin/{local}")
    if there and not (here and repository.is_ancestor(there, here)):
        return f"origin/{local}", there
    return local, here


def _replay(
    repository: Repository, gate: EnforcedRule, merged: _Merged, changed: list[str]
) -> BlockedChange | Literal["passed", "unchecked"]:
    """Return what the gate would have made of one change. Raises GitFailed."""
    has_check = bool(gate.forbid or gate.require or gate.checks)
    change = Change("merge")
    if has_check and any(covers(gate, path) for path in changed):
        before = merged.parent or repository.empty_tree
        change = compare(repository, before, merged.id, "merge", lambda path: covers(gate, path)).change
    if not has_check or any(check.kind == "commit" for check in gate.checks):
        own = f"{merged.parent}..{merged.id}" if merged.parent else merged.id
        change = replace(change, commits=own_commits(repository, "--no-merges", f"--max-count={MAX_COMMITS}", own))
    breaches = evaluate([gate], change)
    text = "\n".join(commit.message for commit in change.commits)
    verdict = decide([gate], breaches, stage="merge", changed=changed, text=text)
    if not verdict.blocked:
        return "unchecked" if any(each.kind == "unchecked" for each in verdict.findings) else "passed"
    findings = [each for each in verdict.findings if each.gate and each.kind != "unchecked"]
    problems = {each.id: each.problem for each in breaches}
    return BlockedChange(
        commit=merged.id,
        date=merged.date,
        subject=shortened(redact(merged.subject), _MAX_SUBJECT_CHARS),
        places=list(dict.fromkeys(_place(each) for each in findings if each.path))[:_MAX_PLACES],
        problem=problems.get(findings[0].id, "The rule has no check, and no trailer addressed it."),
        findings=len(findings) + verdict.left_out,
    )


def _place(finding: Finding) -> str:
    return f"{finding.path}:{finding.line}" if finding.check in ("line", "code", "import") else finding.path
