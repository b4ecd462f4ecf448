"""Runs a rule's check on the indexed code, so that its author can see whether it is precise."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.knowledge import Preview
from teamgraph_core.paths import selected
from teamgraph_memory.code.view import CodeView
from teamgraph_memory.knowledge.enforcement.checks import find_breaches, matches_path
from teamgraph_memory.knowledge.enforcement.diffs import AddedLines
from teamgraph_memory.knowledge.model.records import Rule
from teamgraph_memory.store.port import GraphStore

_MAX_FILES = 2000
_MAX_EXAMPLES = 5
_MAX_EXAMPLE_CHARS = 160


async def preview_rules(store: GraphStore, code: CodeView, caller: Caller, rules: Sequence[Rule]) -> list[Preview]:
    """Preview the rules that have globs or a pattern, on the indexed files that the caller may read, if any."""
    files = {file.path: file.place.file_id for file in code.files() if selected(file.path, caller.read_paths)}
    matched = [
        (rule, [path for path in sorted(files) if matches_path(rule, path)])
        for rule in rules
        if files and (rule.paths or rule.has_check)
    ]
    to_read = sorted({path for rule, paths in matched if rule.has_check for path in paths[:_MAX_FILES]})
    lines: AddedLines = defaultdict(list)
    for chunk in await store.find(caller.project, "Chunk", {"parent": [files[path] for path in to_read]}):
        lines[chunk.props["path"]] += enumerate(chunk.props["text"].split("\n"), chunk.props["start_line"])
    return [await asyncio.to_thread(_preview, rule, paths, lines) for rule, paths in matched]


def _preview(rule: Rule, paths: Sequence[str], lines: AddedLines) -> Preview:
    found = list(find_breaches([rule], {path: sorted(set(lines[path])) for path in paths if path in lines}))
    examples = [
        f"{each.path}:{each.line}: {dict(lines[each.path])[each.line].strip()[:_MAX_EXAMPLE_CHARS]}"
        if each.kind == "forbidden"
        else f"{each.path}: no line matches"
        for each in found[:_MAX_EXAMPLES]
    ]
    files_hit = len({each.path for each in found})
    return Preview(rule_id=rule.id, files_selected=len(paths), files_hit=files_hit, examples=examples)
