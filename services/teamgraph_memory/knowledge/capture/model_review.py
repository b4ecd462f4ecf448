"""A configured model finds the proposals that the patterns miss. It may take minutes, so no hook waits for it."""

from dataclasses import replace

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations import enforcement as api
from teamgraph_contracts.operations.experts import EXTRACT_STATEMENTS, MAX_CONVERSATION_CHARS, ExtractStatements
from teamgraph_memory.knowledge.capture.proposals import propose
from teamgraph_memory.knowledge.model.records import Proposal
from teamgraph_memory.knowledge.model.repository import KnowledgeRepository
from teamgraph_memory.knowledge.model.scope import KnowledgeScope
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.routes import Call

_MAX_KNOWN_TITLES = 200
_MAX_TITLE_CHARS = 500


async def review_session(repository: KnowledgeRepository, runtime: Runtime, call: Call, request: api.Propose) -> None:
    project, knowledge = await runtime.directory.project(call.caller.project), await repository.read()
    proposed = [each for each in knowledge.all(Proposal) if each.project == project.id]
    saved = KnowledgeScope.of(project).select(knowledge.active_entries())
    conversation = "\n".join(f"{'user' if turn.by_user else 'agent'}: {turn.text}" for turn in request.turns)
    question = ExtractStatements(
        conversation=conversation[-MAX_CONVERSATION_CHARS:],
        known=[*(each.title for each in saved), *(each.title for each in proposed)][-_MAX_KNOWN_TITLES:],
    )
    answer = await runtime.bus.call(EXTRACT_STATEMENTS, question, Caller.service("memory", project.id))
    # The session, or its whole project, may have been forgotten while the model worked.
    is_forgotten = bool(await repository.store.find(project.id, "ForgottenSession", {"session": request.session}))
    if is_forgotten or not answer.statements:
        return
    project = await runtime.directory.project(project.id)
    found = [
        api.Proposal.parse(each.to_wire() | {"title": each.title[:_MAX_TITLE_CHARS]}) for each in answer.statements
    ]
    await repository.write(
        replace(call, key=f"{call.key}/model"), lambda uow: propose(uow, project, request.session, found)
    )
