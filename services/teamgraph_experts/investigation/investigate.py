"""Recalls earlier findings, runs the model, checks its citations and saves the new finding."""

import asyncio
from datetime import UTC, datetime

from teamgraph_contracts.operations.experts import Answer, Usage
from teamgraph_contracts.operations.investigations import INVESTIGATION_SAVE, Audience, Finding, InvestigationSave
from teamgraph_core.errors import NotFound, TeamgraphError
from teamgraph_core.redaction import redact
from teamgraph_experts.files.view import FileView
from teamgraph_experts.investigation import citations, prompts
from teamgraph_experts.investigation.context import Investigation
from teamgraph_experts.investigation.passages import best_passages
from teamgraph_experts.investigation.recall import recall
from teamgraph_experts.investigation.tools import Tools
from teamgraph_experts.models.task import ModelTask, run_task
from teamgraph_experts.settings import NO_MODEL

_MAX_ANSWER_CHARS = 24_000


async def investigate(investigation: Investigation) -> Answer:
    """Answer the question. If there is no answer, raise a TeamgraphError and save nothing."""
    if investigation.model == NO_MODEL:  # The policy changed while the question was queued.
        return await best_passages(investigation)
    source = await investigation.experts.sources.open(investigation.project)
    view = await asyncio.to_thread(FileView, source.root, investigation.scope)
    notices = [source.notice]
    if investigation.expert.paths and not view.files:
        notices.append(f"No file that you may read matches this expert's paths: {' '.join(investigation.expert.paths)}")
    seed = await asyncio.to_thread(_read_seed, investigation, view, notices)
    try:
        recalled = await recall(investigation, view)
    except TeamgraphError as error:
        recalled = []
        notices.append(f"Earlier findings could not be recalled: {error.message}")

    async def check(answer: str) -> citations.CheckedAnswer:
        changed = {path for each in recalled for path in each.changed}
        return await asyncio.to_thread(citations.check, redact(answer)[:_MAX_ANSWER_CHARS], view, changed)

    async def validate(answer: str) -> str:
        if problems := "\n".join((await check(answer)).problems):
            return f"These citations are wrong. Mend them, and give the whole answer again.\n{problems}"
        return ""

    tools = Tools(investigation, view, recalled)
    instructions = prompts.instructions(investigation.domain, investigation.project.name, investigation.expert, seed)
    task = ModelTask(instructions, prompts.prompt(investigation.question, recalled), str, tools.available(), validate)
    text, usage = await run_task(task, investigation.model, investigation.experts.settings)
    checked = await check(text)
    if len(text) > _MAX_ANSWER_CHARS:
        notices.append(f"The answer was cut at {_MAX_ANSWER_CHARS:,} characters.")
    if checked.problems:
        notices.append("Citations that failed their check were removed. Doubt this answer: it was not remembered.")
    else:
        if not checked.citations:
            notices.append("The answer cites no file, so nothing in it was checked.")
        notices.append(await _save_finding(investigation, view, tools, checked, usage))
    return Answer(
        id=investigation.id,
        state="answered",
        answer=checked.text,
        citations=checked.citations,
        usage=usage,
        notices=list(filter(None, notices)) or None,
    )


def _read_seed(investigation: Investigation, view: FileView, notices: list[str]) -> str:
    """Read the seed file, which may lie outside the expert's paths but not outside the asker's."""
    path = investigation.expert.seed
    if path is None or not (scope := view.scope._replace(domain=[f"/{path}"], excluded=[])).permits(path):
        return ""
    try:
        seed = "\n".join(FileView(view.repository.root, scope).open(path))
    except NotFound:
        notices.append(f"The seed {path} is missing, or git ignores it.")
        return ""
    if len(seed) > prompts.SEED_CHARS:
        notices.append(f"Only the first {prompts.SEED_CHARS:,} characters of the seed {path} were used.")
    return seed


async def _save_finding(
    investigation: Investigation, view: FileView, tools: Tools, checked: citations.CheckedAnswer, usage: Usage
) -> str:
    """Save the finding, and return a notice if that fails."""
    finding = Finding(
        id=investigation.id,
        question=investigation.question,
        answer=checked.text,
        asker=investigation.caller.name,
        time=datetime.now(UTC),
        audience=Audience(paths=list(view.scope.readable), lanes=sorted(tools.lanes)),
        sources=view.opened | checked.sources,
        trail=[step.call for step in tools.steps],
        usage=usage,
    )
    try:
        await investigation.call_as_service(
            INVESTIGATION_SAVE, InvestigationSave(domain=investigation.domain, finding=finding, steps=tools.steps)
        )
    except TeamgraphError as error:
        return f"The expert will not remember this: {error.message}"
    return ""
