"""Shows which of a project's last merged changes a rule would have blocked, within the time that a reply can wait."""

import asyncio
import time
from collections.abc import Sequence
from pathlib import Path

from teamgraph_checks.backtest import backtest, summary
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.enforcement import EnforcedRule, RuleWaiver
from teamgraph_contracts.operations.knowledge import Preview
from teamgraph_contracts.operations.projects import Project
from teamgraph_core.errors import TeamgraphError
from teamgraph_runtime.sources import Source, Sources

_BUDGET_S = 5.0
"""For all the rules of one call, and for fetching the mirror."""
_MAX_LISTED = 10
_EVERYTHING = "**"


async def with_history(
    sources: Sources, project: Project, caller: Caller, previews: Sequence[tuple[EnforcedRule, Preview]]
) -> list[Preview]:
    """Add to each preview its rule's backtest, or why there is none."""
    deadline = time.monotonic() + _BUDGET_S
    try:
        # A first fetch that takes longer goes on, so that the next rule finds the mirror.
        source = await asyncio.wait_for(asyncio.shield(sources.open(project)), _BUDGET_S)
    except TimeoutError:
        return [_not_replayed(preview, "The server is still fetching the repository.") for _, preview in previews]
    except TeamgraphError as error:
        return [_not_replayed(preview, error.message) for _, preview in previews]
    replayed = []
    for index, (rule, preview) in enumerate(previews):
        share_s = (deadline - time.monotonic()) / (len(previews) - index)
        replayed.append(await asyncio.to_thread(_replay, source, project, caller, rule, preview, share_s))
    return replayed


def _replay(
    source: Source, project: Project, caller: Caller, rule: EnforcedRule, preview: Preview, timeout_s: float
) -> Preview:
    if timeout_s <= 0:
        return _not_replayed(preview, "The time ran out.")
    unreadable = _unreadable(caller)
    rule = rule.replace(waivers=[*rule.waivers, *unreadable])
    branch = project.policy.project.branch or ""
    is_mirror = not project.path or source.root != Path(project.path).resolve()
    try:
        # A mirror has the project's branch checked out, under whatever name git gave it.
        result = backtest(source.root, rule, branch="HEAD" if is_mirror else branch, timeout_s=timeout_s)
    except TeamgraphError as error:
        return _not_replayed(preview, error.message)
    if unreadable:
        # These would tell whether a file exists that the caller may not read.
        result = result.replace(untouched=False, unmatched_globs=[])
    if is_mirror:
        result = result.replace(branch=branch or "the default branch")
    sentences = [summary(result).replace("rules test ID", f"rules test {rule.id}"), source.notice]
    if len(result.blocked) > _MAX_LISTED:
        sentences.append(f"The latest {_MAX_LISTED} are listed, and `teamgraph rules test {rule.id}` lists all.")
    listed = result.replace(blocked=result.blocked[:_MAX_LISTED])
    return preview.replace(history=" ".join(filter(None, sentences)), backtest=listed)


def _unreadable(caller: Caller) -> list[RuleWaiver]:
    """Return a waiver for the files that the caller may not read, since even a count would tell what they hold."""
    if caller.read_paths == [_EVERYTHING]:
        return []
    inverted = (glob.removeprefix("!") if glob.startswith("!") else f"!{glob}" for glob in caller.read_paths)
    return [RuleWaiver(paths=[_EVERYTHING, *inverted])]


def _not_replayed(preview: Preview, cause: str) -> Preview:
    fix = f"`teamgraph rules test {preview.rule_id}` replays it in a checkout."
    return preview.replace(history=f"It was not tried on the merged changes. {cause} {fix}")
