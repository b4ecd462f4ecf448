"""Runs a rule's checks on the indexed code, so that its author can see whether they are precise."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from teamgraph_checks.change import Change
from teamgraph_checks.diffs import file_change
from teamgraph_checks.evaluation import evaluate
from teamgraph_checks.scope import covers
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.enforcement import Breach, EnforcedRule
from teamgraph_contracts.operations.knowledge import Preview
from teamgraph_contracts.operations.projects import Project
from teamgraph_core.paths import selected
from teamgraph_memory.code.view import CodeView
from teamgraph_memory.knowledge.model.offers import open_offer
from teamgraph_memory.knowledge.model.records import CONTENT_KINDS, Rule
from teamgraph_memory.knowledge.model.repository import Knowledge
from teamgraph_memory.knowledge.model.views import enforced_rule
from teamgraph_memory.knowledge.model.waivers import waivers_by_rule
from teamgraph_memory.store.port import GraphStore

_MAX_FILES = 2000
_MAX_EXAMPLES = 5
_MAX_EXAMPLE_CHARS = 160


class IndexedFiles:
    """The indexed files that a caller may read."""

    def __init__(self, store: GraphStore, code: CodeView, caller: Caller) -> None:
        self._store = store
        self._project = caller.project
        self._ids = {file.path: file.place.file_id for file in code.files() if selected(file.path, caller.read_paths)}
        self._texts: dict[str, str] = {}
        self.paths = sorted(self._ids)

    async def read(self, paths: Iterable[str]) -> dict[str, str]:
        """Return the text of each path that is indexed. A line that no chunk holds is empty."""
        known = [path for path in paths if path in self._ids]
        if unread := [path for path in known if path not in self._texts]:
            lines: dict[str, dict[int, str]] = defaultdict(dict)
            for chunk in await self._store.find(
                self._project, "Chunk", {"parent": [self._ids[each] for each in unread]}
            ):
                lines[chunk.props["path"]] |= enumerate(chunk.props["text"].split("\n"), chunk.props["start_line"])
            for path in unread:
                numbers = range(1, max(lines[path], default=0) + 1)
                self._texts[path] = "\n".join(lines[path].get(number, "") for number in numbers)
        return {path: self._texts[path] for path in known}


def rules_to_preview(knowledge: Knowledge, project: Project, ids: Iterable[str]) -> list[EnforcedRule]:
    """Return those of the rules that have globs or a check, counting one that waits for a person."""
    here, waivers = knowledge.seen_from(project.id), waivers_by_rule(knowledge, project.id)
    stored = (here.get(Rule, id) for id in ids)
    wanted = (offer.applied_to(rule) if (offer := open_offer(here, rule)) else rule for rule in stored)
    return [enforced_rule(rule, waivers[rule.id]) for rule in wanted if rule.paths or rule.has_check]


async def preview_rule(files: IndexedFiles, rule: EnforcedRule) -> Preview:
    paths = [path for path in files.paths if covers(rule, path)]
    rule = rule.replace(checks=[check for check in rule.checks if check.kind in CONTENT_KINDS])
    to_check = [
        path for path in paths if rule.forbid or rule.require or any(covers(rule, path, each) for each in rule.checks)
    ]
    texts, loop = await files.read(to_check[:_MAX_FILES]), asyncio.get_running_loop()

    def read_file(path: str) -> str | None:
        return asyncio.run_coroutine_threadsafe(files.read([path]), loop).result().get(path)

    found = await asyncio.to_thread(_find, rule, texts, read_file)
    examples = [_example(each, texts[each.path]) for each in found[:_MAX_EXAMPLES]]
    files_hit = len({each.path for each in found if each.kind != "unchecked"})
    return Preview(rule_id=rule.id, files_selected=len(paths), files_hit=files_hit, examples=examples)


def _find(rule: EnforcedRule, texts: Mapping[str, str], read_file: Callable[[str], str | None]) -> Sequence[Breach]:
    """Return the breaches of a change that would write all of these files."""
    change = Change("merge", [file_change(path, "", text) for path, text in texts.items()], read_file=read_file)
    found = (each for each in evaluate([rule], change) if each.path in texts)
    return sorted(found, key=lambda each: each.kind == "unchecked")


def _example(breach: Breach, text: str) -> str:
    if breach.kind != "forbidden":
        return f"{breach.path}: {'no line matches' if breach.kind == 'missing' else breach.problem}"
    line = text.split("\n")[breach.line - 1]
    return f"{breach.path}:{breach.line}: {line.strip()[:_MAX_EXAMPLE_CHARS]}"
