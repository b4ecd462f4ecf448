"""An expert's tools. A tool's docstring is what the model reads about it."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence

from teamgraph_contracts.operations.code import CODE_EXPLORE, CodeExplore, Explored, Question
from teamgraph_contracts.operations.investigations import INVESTIGATION_STEPS, Step, StepsGet
from teamgraph_contracts.policy.lanes import PRIVATE, SHARED
from teamgraph_core.errors import Invalid, NotFound, TeamgraphError
from teamgraph_core.redaction import redact
from teamgraph_experts.files import commands
from teamgraph_experts.files.view import FileView, Scope
from teamgraph_experts.investigation.context import Investigation
from teamgraph_experts.investigation.passages import format_passage
from teamgraph_experts.investigation.recall import RecalledFinding

Tool = Callable[..., Awaitable[str]]
_HITS = 6
_MAX_CALL_CHARS = 500


class Tools:
    def __init__(self, investigation: Investigation, view: FileView, recalled: Sequence[RecalledFinding]) -> None:
        self._investigation = investigation
        self._view = view
        self._recalled = {each.finding.id: each for each in recalled}
        self.steps: list[Step] = []
        self.lanes = {investigation.home_lane, *(lane for each in recalled for lane in each.finding.audience.lanes)}
        """The lanes whose content the model has been shown."""

    def available(self) -> list[Tool]:
        declared = [getattr(self, name) for name in dict.fromkeys(self._investigation.expert.tools)]
        return [*declared, self.earlier_steps] if self._recalled else declared

    async def read_file(self, path: str, first_line: int = 1, last_line: int | None = None) -> str:
        """Read a file, with line numbers. The path is relative to the project's root."""
        span = f" {first_line}-{last_line or ''}" if (first_line, last_line) != (1, None) else ""
        read = asyncio.to_thread(commands.read_file, self._view, path, first_line, last_line)
        return await self._record_step(f"read_file {path}{span}", read)

    async def run_command(self, command: str) -> str:
        """Run one read-only command in the project's root: grep, find, cat, ls, head, tail, wc, or git log, show,
        diff or blame. There is no shell, so no pipes."""
        return await self._record_step(command, asyncio.to_thread(commands.run_command, self._view, command))

    async def search_memory(self, query: str) -> str:
        """Search the project's indexed code and docs, and the team's notes and decisions, by meaning and keyword."""
        return await self._record_step(f"search_memory {query}", self._search(query))

    async def explore_code(self, target: str, question: Question = "overview") -> str:
        """Ask the code graph about a path or a symbol, such as Cart.total. impact: what a change would touch."""
        return await self._record_step(f"explore_code {target} {question}", self._explore(target, question))

    async def earlier_steps(self, finding_id: str, first_step: int = 1) -> str:
        """The tool calls behind one of your earlier findings, with their output as it was then."""
        return await self._record_step(f"earlier_steps {finding_id}", self._earlier_steps(finding_id, first_step))

    async def _record_step(self, call: str, work: Awaitable[str]) -> str:
        try:
            output = await work
        except TeamgraphError as error:
            output = f"Error: {error.message}"
        self.steps.append(Step(call=redact(call)[:_MAX_CALL_CHARS], output=redact(output)))
        return self.steps[-1].output

    async def _search(self, query: str) -> str:
        if not query.strip():
            raise Invalid("Give words to look for.")
        hits = (await self._investigation.search(query, []))[:_HITS]
        for hit in hits:
            if hit.kind not in ("code", "doc"):
                self.lanes.add(self._investigation.home_lane if hit.lane == PRIVATE else hit.lane or SHARED)
        return "\n\n".join(map(format_passage, hits))[: commands.MAX_OUTPUT_CHARS] or "(no hits)"

    async def _explore(self, target: str, question: Question) -> str:
        request = CodeExplore.parse({"target": target, "question": question})
        try:
            explored = await self._investigation.call_as_asker(CODE_EXPLORE, request)
        except (NotFound, Invalid):
            # The graph's own message may suggest a path that is out of bounds.
            explored = Explored()
        entries = list(_permitted_entries(explored, self._view.scope))
        return commands.truncate(entries or ["The code graph has nothing under that name. Try grep."])

    async def _earlier_steps(self, finding_id: str, first_step: int) -> str:
        if finding_id not in self._recalled:
            raise NotFound(f"Choose one of these findings: {', '.join(self._recalled)}.")
        steps = (await self._investigation.call_as_service(INVESTIGATION_STEPS, StepsGet(id=finding_id))).steps
        changed = self._recalled[finding_id].changed
        lines = [f"CHANGED since then: {', '.join(changed)}"] if changed else []
        for number, step in enumerate(steps, 1):
            if number >= first_step:
                lines += [f"Step {number} of {len(steps)}: {step.call}", *step.output.split("\n")]
        return commands.truncate(lines)


def _permitted_entries(explored: Explored, scope: Scope) -> Iterator[str]:
    """Yield a line for each entry in scope. Notes and notices have no path to check, so they are left out."""
    lists = explored.model_dump(exclude_none=True, exclude={"cited_by", "notices", "omitted", "unresolved_calls"})
    for heading, entries in lists.items():
        for entry in (entry if isinstance(entry, dict) else {"path": entry} for entry in entries):
            if scope.permits(entry["path"]):
                place = f"{entry['path']}:{entry['line']}" if "line" in entry else entry["path"]
                name = entry.get("signature") or entry.get("name", "")
                yield f"{heading}: {place} {name}{' (a guess)' if entry.get('guess') else ''}"
