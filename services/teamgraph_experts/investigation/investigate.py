"""Recall, investigate, check the citations, remember."""

import asyncio
from datetime import UTC, datetime

from teamgraph_contracts.operations.experts import Answer, Usage
from teamgraph_contracts.operations.investigations import INVESTIGATION_SAVE, Audience, Finding, InvestigationSave
from teamgraph_core.errors import NotFound, TeamgraphError
from teamgraph_core.redaction import redact
from teamgraph_experts.files.view import View
from teamgraph_experts.investigation import briefing, citations
from teamgraph_experts.investigation.inquiry import Inquiry
from teamgraph_experts.investigation.passages import best_passages
from teamgraph_experts.investigation.recall import recall
from teamgraph_experts.investigation.toolbox import Toolbox
from teamgraph_experts.models.task import Task, perform
from teamgraph_experts.settings import NO_MODEL

_LONGEST_ANSWER = 24_000


async def investigate(inquiry: Inquiry) -> Answer:
    """Raises a TeamgraphError when there is no answer, and then nothing is remembered."""
    if inquiry.model == NO_MODEL:  # The policy changed while the question was queued.
        return await best_passages(inquiry)
    source = await inquiry.experts.sources.open(inquiry.project)
    view = await asyncio.to_thread(View, source.root, inquiry.scope)
    notices = [source.notice]
    if inquiry.expert.paths and not view.files:
        notices.append(f"No file that you may read matches this expert's paths: {' '.join(inquiry.expert.paths)}")
    seed = await asyncio.to_thread(_seed, inquiry, view, notices)
    try:
        recalled = await recall(inquiry, view)
    except TeamgraphError as error:
        recalled = []
        notices.append(f"Earlier findings could not be recalled: {error.message}")

    async def check(answer: str) -> citations.Checked:
        changed = {path for each in recalled for path in each.changed}
        return await asyncio.to_thread(citations.check, redact(answer)[:_LONGEST_ANSWER], view, changed)

    async def objection(answer: str) -> str:
        problems = "\n".join((await check(answer)).problems)
        return problems and f"These citations are wrong. Mend them, and give the whole answer again.\n{problems}"

    toolbox = Toolbox(inquiry, view, recalled)
    instructions = briefing.instructions(inquiry.domain, inquiry.project.name, inquiry.expert, seed)
    task = Task(instructions, briefing.prompt(inquiry.question, recalled), str, toolbox.tools(), objection)
    text, usage = await perform(task, inquiry.model, inquiry.experts.settings)
    checked = await check(text)
    if len(text) > _LONGEST_ANSWER:
        notices.append(f"The answer was cut at {_LONGEST_ANSWER:,} characters.")
    if checked.problems:
        notices.append("Citations that failed their check were removed. Doubt this answer: it was not remembered.")
    else:
        notices.append("" if checked.citations else "The answer cites no file, so nothing in it was checked.")
        notices.append(await _remember(inquiry, view, toolbox, checked, usage))
    return Answer(
        id=inquiry.id,
        state="answered",
        answer=checked.text,
        citations=checked.citations,
        usage=usage,
        notices=list(filter(None, notices)) or None,
    )


def _seed(inquiry: Inquiry, view: View, notices: list[str]) -> str:
    """The seed may lie outside the expert's paths, but not outside the asker's."""
    path = inquiry.expert.seed
    if path is None or not (scope := view.scope._replace(domain=[f"/{path}"], excluded=[])).permits(path):
        return ""
    try:
        seed = "\n".join(View(view.repository.root, scope).open(path))
    except NotFound:
        notices.append(f"The seed {path} is missing, or git ignores it.")
        return ""
    if len(seed) > briefing.SEED_CHARS:
        notices.append(f"Only the first {briefing.SEED_CHARS:,} characters of the seed {path} were used.")
    return seed


async def _remember(inquiry: Inquiry, view: View, toolbox: Toolbox, checked: citations.Checked, usage: Usage) -> str:
    """Returns a notice if it could not."""
    finding = Finding(
        id=inquiry.id,
        question=inquiry.question,
        answer=checked.text,
        asker=inquiry.caller.name,
        time=datetime.now(UTC),
        audience=Audience(paths=list(view.scope.readable), lanes=sorted(toolbox.lanes)),
        sources=view.opened | checked.sources,
        trail=[step.call for step in toolbox.steps],
        usage=usage,
    )
    try:
        await inquiry.as_service(
            INVESTIGATION_SAVE, InvestigationSave(domain=inquiry.domain, finding=finding, steps=toolbox.steps)
        )
    except TeamgraphError as error:
        return f"The expert will not remember this: {error.message}"
    return ""
