"""Compares the commits that a client lists with those that are stored."""

from teamgraph_contracts.operations.commits import CommitManifest
from teamgraph_core.indexing.commits import MESSAGE_ONLY
from teamgraph_memory.history.lineage import Records, ancestors, newest_first


def wanted_commits(records: Records, manifest: CommitManifest, exclusions: str) -> list[str]:
    """Return the listed commits that are not stored, or that this client would send more of."""
    boundary, reformats = set(manifest.boundary), set(manifest.reformats)

    def is_wanted(hash: str) -> bool:
        detail = MESSAGE_ONLY if hash in boundary else manifest.detail
        if not (record := records.get(hash)):
            return True
        if record.detail != detail:
            # A clone that knows less must not replace what another sent.
            return record.detail < detail
        return record.withheld_under not in ("", exclusions) or (hash in reformats and not record.blame_ignored)

    return list(filter(is_wanted, manifest.hashes))


def kept_commits(records: Records, manifest: CommitManifest, limit: int) -> set[str]:
    """Return the stored commits that stay, once all listed ones are stored.

    A full clone lists them all. A shallow one cannot, so a commit that it does not list goes only if it cannot be an
    ancestor: no stored parent leads to it, and it is newer than every commit whose parent is missing.
    """
    listed = set(manifest.hashes)
    if not manifest.boundary:
        return listed
    connected = ancestors(records, listed)
    last_gap = max((records[hash].committed for hash in connected if _lacks_parent(records, hash)), default=-1)
    others = [
        record.hash
        for record in newest_first(records)
        if record.hash not in listed and (record.hash in connected or record.committed <= last_gap)
    ]
    return listed.union(others[: max(limit - len(listed), 0)])


def is_shallow(records: Records, manifest: CommitManifest, limit: int) -> bool:
    """Return whether there is room for commits that no clone has sent."""
    return bool(manifest.boundary) and len(records) < limit and any(_lacks_parent(records, hash) for hash in records)


def _lacks_parent(records: Records, hash: str) -> bool:
    return any(parent not in records for parent in records[hash].parents)
