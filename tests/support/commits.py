"""A repository's commits as memory would hold them, without a stack."""

from teamgraph_core.indexing.commits import CommitReader
from teamgraph_core.indexing.limits import DEFAULT_COMMITS
from teamgraph_memory.history.lineage import with_lineage
from teamgraph_memory.history.records import record_of


def read_history(root, limit=DEFAULT_COMMITS, symbols=True):
    """Return the newest commits, newest first."""
    reader = CommitReader(root, "HEAD")
    return list(reader.read(reader.hashes(limit), symbols=symbols))


def commit_nodes(project, commits, exclude=()):
    """Return the nodes that memory holds once it has taken in exactly these commits."""
    parsed = [record_of(project, commit, exclude) for commit in commits]
    records = with_lineage({record.hash: record for record, _ in parsed})
    return [records[record.hash].to_node(text) for record, text in parsed]
