"""What a check would hit in the code that is indexed now, so that its author can see whether it is precise."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.knowledge import Preview
from teamgraph_core.paths import selected
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge.checks import breaches, selects
from teamgraph_memory.knowledge.diffs import Added
from teamgraph_memory.knowledge.records import Rule

_MOST_FILES = 2000
_EXAMPLES = 5
_EXAMPLE_CHARS = 160


async def previews(memory: Memory, caller: Caller, rules: Sequence[Rule]) -> list[Preview]:
    """For the rules that have globs or a pattern, in the files that the caller may read. None without an index."""
    code = await memory.code.view(caller)
    files = {file.path: file.place.file_id for file in code.files() if selected(file.path, caller.read_paths)}
    chosen = [
        (rule, [path for path in sorted(files) if selects(rule, path)])
        for rule in rules
        if files and (rule.paths or rule.has_check)
    ]
    read = sorted({path for rule, paths in chosen if rule.has_check for path in paths[:_MOST_FILES]})
    lines: Added = defaultdict(list)
    for chunk in await memory.store.find(caller.project, "Chunk", {"parent": [files[path] for path in read]}):
        lines[chunk.props["path"]] += enumerate(chunk.props["text"].split("\n"), chunk.props["start_line"])
    return [await asyncio.to_thread(_preview, rule, paths, lines) for rule, paths in chosen]


def _preview(rule: Rule, paths: Sequence[str], lines: Added) -> Preview:
    found = list(breaches([rule], {path: sorted(set(lines[path])) for path in paths if path in lines}))
    examples = [
        f"{each.path}:{each.line}: {dict(lines[each.path])[each.line].strip()[:_EXAMPLE_CHARS]}"
        if each.kind == "forbidden"
        else f"{each.path}: no line matches"
        for each in found[:_EXAMPLES]
    ]
    files_hit = len({each.path for each in found})
    return Preview(rule_id=rule.id, files_selected=len(paths), files_hit=files_hit, examples=examples)
