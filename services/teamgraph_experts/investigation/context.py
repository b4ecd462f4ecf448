"""The context of an investigation: its question, and what its asker and its expert may see."""

import asyncio
from dataclasses import dataclass
from typing import Self

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import suggest
from teamgraph_contracts.operation import Operation, ReplyT, RequestT
from teamgraph_contracts.operations.projects import Project
from teamgraph_contracts.operations.search import MEMORY_SEARCH, Hit, Kind, MemorySearch
from teamgraph_contracts.policy.document import Policy
from teamgraph_contracts.policy.experts import Expert
from teamgraph_contracts.policy.lanes import SHARED, is_private, private_lane
from teamgraph_core.errors import NotFound
from teamgraph_experts.context import Experts
from teamgraph_experts.files.view import Scope

HOW_TO_DECLARE = "Declare one as [experts.NAME] with a description in teamgraph.toml, then run `teamgraph apply`."
_CANDIDATES = 30
_MAX_GLOBS = 8


@dataclass(frozen=True)
class Investigation:
    experts: Experts
    id: str
    project: Project
    caller: Caller
    domain: str
    expert: Expert
    question: str

    @classmethod
    async def open(cls, experts: Experts, id: str, caller: Caller, domain: str, question: str) -> Self:
        project = await experts.runtime.directory.project(caller.project)
        return cls(experts, id, project, caller, domain, declared_expert(project.policy, domain), question)

    @property
    def model(self) -> str:
        return self.experts.settings.model_of(self.expert)

    @property
    def scope(self) -> Scope:
        return Scope(self.expert.paths, self.caller.read_paths, self.project.policy.project.exclude)

    @property
    def home_lane(self) -> str:
        """The lane whose readers may learn of the question. It is private for an agent that shares nothing."""
        return SHARED if SHARED in self.caller.write_lanes else private_lane(self.caller.name)

    async def call_as_service(self, operation: Operation[RequestT, ReplyT], request: RequestT) -> ReplyT:
        return await self.experts.runtime.bus.call(operation, request, Caller.service("experts", self.project.id))

    async def call_as_asker(self, operation: Operation[RequestT, ReplyT], request: RequestT) -> ReplyT:
        """Call as the asker, on the tracked branch, and without its private lane unless the question is in it."""
        lanes = [lane for lane in self.caller.read_lanes if not is_private(lane) or lane == self.home_lane]
        caller = self.caller.replace(toolsets=["memory", "code"], read_lanes=lanes, checkout="")
        return await self.experts.runtime.bus.call(operation, request, caller)

    async def search(self, query: str, kinds: list[Kind]) -> list[Hit]:
        """Return the best hits that the scope permits."""
        # In a big repository a small domain's files would not make the cut, so each of its globs is searched too.
        globs = [glob for glob in self.expert.paths if glob != "**" and not glob.startswith("!")][:_MAX_GLOBS]
        requests = [MemorySearch(query=query, kinds=kinds, path=path, limit=_CANDIDATES) for path in (None, *globs)]
        replies = await asyncio.gather(*(self.call_as_asker(MEMORY_SEARCH, request) for request in requests))
        permitted = [[hit for hit in reply.hits if not hit.path or self.scope.permits(hit.path)] for reply in replies]
        # Scores compare only within one search, so the narrower searches' hits go after the first one's.
        narrower = sorted((hit for hits in permitted[1:] for hit in hits), key=lambda hit: -hit.score)
        return list({hit.id: hit for hit in (*permitted[0], *narrower)}.values())


def declared_expert(policy: Policy, domain: str) -> Expert:
    """Return the expert of a domain. Raises NotFound, which lists the choices."""
    if domain not in policy.experts:
        choices = f"Experts: {', '.join(policy.experts)}." if policy.experts else HOW_TO_DECLARE
        raise NotFound(f"There is no expert {domain[:80]!r}.{suggest(domain, policy.experts)} {choices}")
    return policy.experts[domain]
