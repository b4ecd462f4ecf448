"""What follows for a commit from the others: its files' names today, its pull request, and reverts."""

import heapq
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import NamedTuple

from teamgraph_core.indexing.commit_messages import undone_title
from teamgraph_memory.history.records import CommitRecord

Records = Mapping[str, CommitRecord]
"""By hash."""

_MAX_COMMITS_UNDER_TITLE = 30
"""The title of a larger pull request, such as a release's, says little about any one commit."""
_SHORT_HASH = 7


class _Derived(NamedTuple):
    files: tuple[str, ...]
    pull_request: int
    merge_title: str
    reverts: str
    reverts_title: str
    reverted_by: str


_derived_of = attrgetter(*_Derived._fields)


class _Arrivals(NamedTuple):
    order: list[CommitRecord]
    """Oldest first, as they reached the branch: a merge follows its first parent and then what it brought in."""
    brought: dict[str, slice]
    """By a merge's hash, the part of `order` that it brought in."""


@dataclass(slots=True)
class _File:
    name: str


def with_lineage(records: Records) -> dict[str, CommitRecord]:
    """Return the records with what follows from the others. One that was right already is returned as it is."""
    arrivals = _arrivals(records)
    files, merges = _files_today(arrivals.order), _pull_request_merges(arrivals)
    undone, undone_by = _reverts(arrivals)
    result = {}
    for hash, record in records.items():
        merge, target = merges.get(hash), undone.get(hash)
        brought = arrivals.brought[merge.hash] if merge else slice(0, 0)
        has_title = merge and record.title and brought.stop - brought.start <= _MAX_COMMITS_UNDER_TITLE
        derived = _Derived(
            files=files[hash],
            pull_request=record.named_pull_request or (merge.named_pull_request if merge else 0),
            merge_title=merge.named_title if merge and has_title and merge.named_title != record.title else "",
            reverts=target.hash if target else record.named_revert,
            reverts_title=target.title if target else "",
            reverted_by=undone_by.get(hash, ""),
        )
        result[hash] = record if derived == _derived_of(record) else replace(record, **derived._asdict())
    return result


def newest_first(records: Records) -> list[CommitRecord]:
    """Order commits by commit time, but never a parent before its child."""
    children = Counter(parent for record in records.values() for parent in record.parents)
    ready = [(-record.committed, hash) for hash, record in records.items() if not children[hash]]
    heapq.heapify(ready)
    order = []
    while ready:
        order.append(record := records[heapq.heappop(ready)[1]])
        for parent in record.parents:
            children[parent] -= 1
            if not children[parent] and parent in records:
                heapq.heappush(ready, (-records[parent].committed, parent))
    return order


def ancestors(records: Records, hashes: Iterable[str]) -> set[str]:
    """Return these commits and their ancestors, as far as they are stored."""
    found: set[str] = set()
    waiting = list(hashes)
    while waiting:
        if (hash := waiting.pop()) in records and hash not in found:
            found.add(hash)
            waiting += records[hash].parents
    return found


def _arrivals(records: Records) -> _Arrivals:
    """Walk the graph depth first, first parents first. Shallow clones leave gaps, and so several tips."""
    parents = {parent for record in records.values() for parent in record.parents}
    tips = sorted((hash in parents, record.committed, hash) for hash, record in records.items())
    order: list[CommitRecord] = []
    starts: dict[str, int] = {}
    brought: dict[str, slice] = {}
    seen: set[str] = set()
    for _, _, tip in tips:
        if tip in seen:
            continue
        seen.add(tip)
        stack = [(records[tip], 0)]
        while stack:
            record, visited = stack.pop()
            if visited == len(record.parents):
                if visited > 1:
                    brought[record.hash] = slice(starts[record.hash], len(order))
                order.append(record)
                continue
            if visited == 1:
                starts[record.hash] = len(order)
            stack.append((record, visited + 1))
            if (parent := record.parents[visited]) in records and parent not in seen:
                seen.add(parent)
                stack.append((records[parent], 0))
    return _Arrivals(order, brought)


def _files_today(order: Sequence[CommitRecord]) -> dict[str, tuple[str, ...]]:
    """Follow each file through its renames, and return every commit's paths under their last names."""
    present: dict[str, _File] = {}
    # A branch that began before a rename still uses the old name, until a new file takes that name.
    former: dict[str, _File] = {}
    touched: dict[str, list[_File]] = {}
    for record in order:
        moved = [(old, present.pop(old, None)) for old in record.renamed_from]
        for (old, file), new in zip(moved, record.renamed_to, strict=True):
            if file is None and old in former and (new in present or new in former):
                continue  # Another branch made the same rename.
            file = file or former.get(old) or _File(old)
            if present.get(file.name) is file:
                former[file.name] = present.pop(file.name)
            file.name = new
            present[new] = former[old] = file
        for path in record.added:
            former.pop(path, None)
        touched[record.hash] = [
            present.get(path) or former.get(path) or present.setdefault(path, _File(path)) for path in record.paths
        ]
    return {hash: tuple([file.name for file in files]) for hash, files in touched.items()}


def _pull_request_merges(arrivals: _Arrivals) -> dict[str, CommitRecord]:
    """Return, by hash, the innermost merge that brought a commit in and names a pull request."""
    merges: dict[str, CommitRecord] = {}
    for merge in arrivals.order:
        if merge.named_pull_request and merge.is_merge:
            for record in arrivals.order[arrivals.brought[merge.hash]]:
                if not record.named_pull_request:
                    merges.setdefault(record.hash, merge)
    return merges


def _reverts(arrivals: _Arrivals) -> tuple[dict[str, CommitRecord], dict[str, str]]:
    """Return what each revert undid, and the revert of each undone commit. Reverting a merge undoes its commits."""
    by_short_hash: dict[str, CommitRecord] = {}
    by_title: dict[str, CommitRecord] = {}
    undone: dict[str, CommitRecord] = {}
    undone_by: dict[str, str] = {}
    for record in arrivals.order:
        # A squashed revert may name no hash, or that of a commit that was rebased since.
        target = by_short_hash.get(record.named_revert[:_SHORT_HASH])
        if not (target and target.hash.startswith(record.named_revert)):
            target = by_title.get(undone_title(record.title))
        if target and not record.is_merge:
            brought = arrivals.order[arrivals.brought.get(target.hash, slice(0))]
            commits = [each for each in (*brought, target) if each.noise != "merge"] or [target]
            undone[record.hash] = commits[-1]
            undone_by |= {each.hash: record.hash for each in commits}
        by_short_hash[record.hash[:_SHORT_HASH]] = record
        by_title |= {title: record for title in (record.title, record.named_title) if title}
    return undone, undone_by
