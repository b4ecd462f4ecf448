"""Asks for the parts of a briefing, as the hook's caller and within the hook's time."""

import asyncio
import contextlib
from collections.abc import Awaitable, Sequence

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operation import Operation, ReplyT, RequestT, ServiceName
from teamgraph_contracts.operations.activity import FILE_MEMORY, FileMemory
from teamgraph_contracts.operations.code import CODE_EXPLORE, Explored
from teamgraph_contracts.operations.enforcement import (
    KNOWLEDGE_AT_PATHS,
    KNOWLEDGE_BRIEFING,
    AtPaths,
    KnowledgeBriefing,
    KnowledgeBriefingRequest,
)
from teamgraph_contracts.operations.hooks import (
    TEAM_BRIEFING,
    BriefingEntry,
    BriefingRequest,
    HookBriefing,
    TeamBriefingRequest,
)
from teamgraph_contracts.operations.indexing import INDEX_PLAN
from teamgraph_contracts.operations.recaps import RECAP_LIST
from teamgraph_contracts.operations.search import MEMORY_RECALL, Hit, MemoryRecall
from teamgraph_core.errors import Forbidden, Invalid, NotFound, TeamgraphError, TooLarge
from teamgraph_memory.briefing.recap import may_be_due, recap_entry
from teamgraph_memory.briefing.wording import related_code_entry
from teamgraph_memory.code.graph import CodeGraph
from teamgraph_memory.explore.answers import related_files
from teamgraph_memory.history.log import CommitLog, CommitLogs
from teamgraph_memory.recaps.prompts import asks_to_resume
from teamgraph_memory.recaps.reading import OwnRecaps
from teamgraph_memory.search.results.budget import CHARS_PER_TOKEN
from teamgraph_memory.store.port import GraphStore
from teamgraph_runtime.bus import Bus
from teamgraph_runtime.context import Runtime

_MAX_RULE_PATHS = 200
_RELATED_FILES = 5
_MIN_BUDGET = 100


class Sources:
    """A part that fails or comes late is None or empty, so that the others still arrive. `failure` says why."""

    def __init__(self, bus: Bus, caller: Caller, request: BriefingRequest) -> None:
        self._bus = bus
        self._caller = caller
        self._request = request
        self._deadline = asyncio.get_running_loop().time() + request.wait_s
        # A file's rules and its notes share the budget.
        self._half_budget = max(_MIN_BUDGET, request.budget // 2)
        self.failure: str | None = None

    async def team(self) -> HookBriefing | None:
        fields = self._request.model_dump(include=TeamBriefingRequest.model_fields.keys() - {"deferred"})
        team = await self._call(TEAM_BRIEFING, TeamBriefingRequest(**fields))
        if team and team.failure:
            self.failure = team.failure
        return team

    async def knowledge(self) -> KnowledgeBriefing | None:
        if not self._request.owed_knowledge:
            return None
        return await self._call(
            KNOWLEDGE_BRIEFING, KnowledgeBriefingRequest(budget=self._request.budget, exclude=self._request.shown)
        )

    async def rules(self, paths: list[str]) -> KnowledgeBriefing | None:
        if not paths:
            return None
        request = AtPaths(paths=paths, budget=self._half_budget, exclude=self._request.shown)
        return await self._call(KNOWLEDGE_AT_PATHS, request)

    async def recap(self, runtime: Runtime, store: GraphStore, prompt: str = "") -> BriefingEntry | None:
        if not (request := self._request.recap) or not may_be_due(request, prompt):
            return None

        async def read() -> BriefingEntry | None:
            self._caller.require(RECAP_LIST)
            return await recap_entry(await OwnRecaps.read(runtime, store, self._caller), request, prompt)

        return await self._in_time("memory", read())

    async def prompt_hits(self, prompt: str) -> list[Hit]:
        if asks_to_resume(prompt):
            return []
        budget = self._request.budget * CHARS_PER_TOKEN
        request = MemoryRecall(prompt=prompt, budget=budget, session=self._request.session, exclude=self._request.shown)
        reply = await self._call(MEMORY_RECALL, request)
        return reply.hits if reply else []

    async def file_hits(self, path: str) -> list[Hit]:
        budget = self._half_budget * CHARS_PER_TOKEN
        request = FileMemory(path=path, budget=budget, session=self._request.session, exclude=self._request.shown)
        reply = await self._call(FILE_MEMORY, request)
        return reply.hits if reply else []

    async def related_code(
        self, store: GraphStore, code: CodeGraph, history: CommitLogs, path: str
    ) -> BriefingEntry | None:
        """Read the graph directly, because `code_explore` would also walk every caller and callee."""

        async def explore() -> Explored:
            self._caller.require(CODE_EXPLORE)
            view = (await code.view(self._caller)).within(self._caller.read_paths)
            return await related_files(store, view, await self._commit_log(history), self._caller, path, _RELATED_FILES)

        explored = await self._in_time("memory", explore())
        return related_code_entry(path, explored) if explored else None

    async def _commit_log(self, history: CommitLogs) -> CommitLog | None:
        """Return None if the commits are slow to load, as after a restart. Loading goes on, for the next read."""
        try:
            return await asyncio.wait_for(asyncio.shield(history.of(self._caller.project)), self._request.wait_s / 4)
        except TimeoutError:
            return None

    async def tracked_commit(self) -> str | None:
        plan = await self._call(INDEX_PLAN, NoArguments())
        return plan.tracked.commit if plan else None

    async def _call(self, operation: Operation[RequestT, ReplyT], request: RequestT) -> ReplyT | None:
        return await self._in_time(operation.service, self._bus.call(operation, request, self._caller))

    async def _in_time(self, service: ServiceName, reply: Awaitable[ReplyT | None]) -> ReplyT | None:
        try:
            async with asyncio.timeout_at(self._deadline):
                return await reply
        except (Forbidden, Invalid, NotFound):
            pass  # Nothing is wrong: the role lacks the toolset, say, or the file is not indexed.
        except TimeoutError:
            self.failure = self.failure or f"The {service} service did not answer in time."
        except TeamgraphError as error:
            self.failure = self.failure or error.message
        return None


def valid_paths(paths: Sequence[str]) -> list[str]:
    """Return the first distinct paths that the operations accept, so that an odd file name costs nothing else."""
    valid: list[str] = []
    for path in dict.fromkeys(paths):
        with contextlib.suppress(Invalid, TooLarge):
            valid.append(FileMemory.parse({"path": path}).path)
    return valid[:_MAX_RULE_PATHS]
