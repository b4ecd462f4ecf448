"""The commits that memory would hold at each stage of a history, made in this process by the product's own code."""

from dataclasses import replace

from teamgraph_core.indexing.commits import CommitReader
from teamgraph_core.indexing.limits import DEFAULT_COMMITS
from teamgraph_memory.history.lineage import with_lineage
from teamgraph_memory.history.records import record_of
from teamgraph_memory.index.contents import Update


def commit_updates(history, *, symbols):
    """Yield an update for each stage. It leaves the index with the commits up to that stage, and no later one."""
    read, texts, held = {}, {}, {}
    for version, stage in enumerate(history.stages, start=1):
        reader = CommitReader(history.clone, stage.commit)
        hashes = reader.hashes(DEFAULT_COMMITS)
        for logged in reader.read([each for each in hashes if each not in read], symbols=symbols):
            read[logged["hash"]], texts[logged["hash"]] = record_of(history.name, logged, ())
        before, held = held, with_lineage({each: read[each] for each in hashes})
        changed = [record.to_node(texts[each]) for each, record in held.items() if record != before.get(each)]
        gone = [record.id for each, record in before.items() if each not in held]
        yield Update([replace(node, version=version) for node in changed], gone, [], {})
