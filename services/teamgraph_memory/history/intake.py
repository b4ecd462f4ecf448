"""Stores and removes commits. Each change also corrects what follows from it for the others.

All of it is safe to repeat. What an interruption or a race between replicas leaves wrong, the last comparison mends.
"""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress

from teamgraph_contracts.operations.commits import CommitManifest, WantedCommits
from teamgraph_contracts.policy.document import ProjectSection
from teamgraph_core.indexing.commit_messages import without_paths
from teamgraph_core.indexing.commits import LoggedCommit
from teamgraph_memory.code.links import edge_changes
from teamgraph_memory.history.edges import CHANGED, changed_edges
from teamgraph_memory.history.lineage import Records, with_lineage
from teamgraph_memory.history.log import CommitLog, Intake
from teamgraph_memory.history.manifests import is_shallow, kept_commits, wanted_commits
from teamgraph_memory.history.records import CommitRecord, exclusions_digest, record_of, under_exclusions
from teamgraph_memory.index.throttle import Throttle
from teamgraph_memory.store.port import Commit, PreconditionFailed


async def compare(
    log: CommitLog, throttle: Throttle, manifest: CommitManifest, policy: ProjectSection
) -> WantedCommits:
    """Return the commits to upload. If there are none, remove those that the branch no longer has."""
    manifest = manifest.replace(hashes=manifest.hashes[: policy.history])
    exclusions = exclusions_digest(policy.exclude)
    async with log.writing:
        await log.catch_up()
        stored = dict(log.records)
        intake = Intake(manifest.tip, policy.history, exclusions, shallow=log.intake.shallow)
        if wanted := wanted_commits(stored, manifest, exclusions):
            await _save_intake(log, intake._replace(expected=len(stored.keys() | wanted)))
            return WantedCommits(wanted=wanted)
        kept = {hash: stored[hash] for hash in kept_commits(stored, manifest, policy.history)}
        shallow = is_shallow(kept, manifest, policy.history)
        intake = intake._replace(expected=len(kept), complete=True, shallow=shallow)
        if intake != log.intake or len(kept) != len(stored):
            if exclusions != log.intake.exclusions or not log.intake.complete:
                kept = await asyncio.to_thread(_under_exclusions, kept, policy.exclude)
            await _write(log, throttle, stored, kept)
            await _save_intake(log, intake)
        return WantedCommits(removed=len(stored) - len(kept))


async def add(log: CommitLog, throttle: Throttle, commits: Sequence[LoggedCommit], exclude: Sequence[str]) -> None:
    parsed = await asyncio.to_thread(lambda: [record_of(log.project, commit, exclude) for commit in commits])
    async with log.writing:
        await log.catch_up()
        stored = dict(log.records)
        records = stored | {record.hash: record for record, _ in parsed}
        await _write(log, throttle, stored, records, {record.hash: text for record, text in parsed})


async def clean_up(log: CommitLog, throttle: Throttle, policy: ProjectSection) -> int:
    """Put the policy's exclusions and limit into force, and return how many commits lost something."""
    async with log.writing:
        await log.catch_up()
        stored = dict(log.records)
        if not policy.exclude and len(stored) <= policy.history:
            return 0
        # While commits are coming, those that a force-push removed still take up room, and the comparison drops them.
        is_cut = log.intake.complete or policy.history < log.intake.limit
        newest = {record.hash: record for record in log.commits()[: policy.history]} if is_cut else stored
        kept = await asyncio.to_thread(_under_exclusions, newest, policy.exclude)
        if changed := sum(kept.get(hash) is not record for hash, record in stored.items()):
            await _write(log, throttle, stored, kept)
            # A policy that is taken back must find the commits due again.
            await _save_intake(log, log.intake._replace(limit=policy.history, expected=0, complete=False))
        return changed


def _under_exclusions(records: Records, exclude: Sequence[str]) -> dict[str, CommitRecord]:
    return {hash: under_exclusions(record, exclude) if exclude else record for hash, record in records.items()}


async def _save_intake(log: CommitLog, intake: Intake) -> None:
    if intake != log.intake:
        await log.store.commit(Commit(log.project, [log.intake_node(intake)]))


async def _write(
    log: CommitLog, throttle: Throttle, stored: Records, records: Records, texts: Mapping[str, str] | None = None
) -> None:
    """Make the store hold these records in place of `stored`. `texts` has the messages of those that were just sent."""
    texts = texts or {}
    records = await asyncio.to_thread(with_lineage, records)
    for ids in throttle.pages(record.id for hash, record in stored.items() if hash not in records):
        async with throttle.step(log.project):
            await log.store.commit(Commit(log.project, delete_nodes=ids))
    changed = (record for hash, record in records.items() if hash in texts or record is not stored[hash])
    for page in throttle.pages(changed, lambda record: 1 + record.file_count // 10):
        async with throttle.step(log.project):
            await _put(log, page, texts)


def _named_paths(record: CommitRecord) -> set[str]:
    return {*record.paths, *record.renamed_from}


async def _put(log: CommitLog, records: Sequence[CommitRecord], texts: Mapping[str, str]) -> None:
    while True:
        before = await log.store.get([record.id for record in records])
        nodes = []
        for record in records:
            if record.hash in texts:
                nodes.append(record.to_node(texts[record.hash]))
            elif old := before.get(record.id):
                excluded = _named_paths(CommitRecord.from_node(old)) - _named_paths(record)
                nodes.append(record.to_node(without_paths(old.props.get("text", ""), excluded) if record.title else ""))
        edges, stale_edges = edge_changes(
            await log.store.edges(list(before), "out", [CHANGED]) if before else [],
            [edge for node in nodes for edge in changed_edges(log.project, node)],
        )
        # A hidden commit is deleted first, which takes the vector of its message with it.
        hidden = [node.id for node in nodes if node.id in before and "text" not in node.props]
        expect = {id: node.version for id, node in before.items()}
        with suppress(PreconditionFailed):
            await log.store.commit(
                Commit(log.project, nodes, edges, delete_nodes=hidden, delete_edges=stale_edges, expect=expect)
            )
            return
