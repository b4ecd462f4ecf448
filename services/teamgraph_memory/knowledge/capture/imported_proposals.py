"""Turns the rules that a team already has, in instruction files and in its code reviews, into proposals."""

import re
import textwrap
from collections.abc import Iterable, Sequence

from teamgraph_contracts.operations import rules as api
from teamgraph_contracts.operations.projects import Project
from teamgraph_memory.knowledge.capture.extraction import capitalized
from teamgraph_memory.knowledge.capture.proposals import listed, new_proposal, proposal_id
from teamgraph_memory.knowledge.capture.recurring import scope_of
from teamgraph_memory.knowledge.model.records import Proposal, Rule
from teamgraph_memory.knowledge.model.repository import UnitOfWork
from teamgraph_memory.knowledge.model.scope import KnowledgeScope
from teamgraph_memory.knowledge.model.titles import title_key
from teamgraph_memory.persistence.ids import digest

_MAX_QUOTES = 5
_MAX_NAMED_PULL_REQUESTS = 5
_MAX_TITLE_CHARS = 200


def import_proposals(
    uow: UnitOfWork, project: Project, request: api.ProposalImport, groups: Sequence[Sequence[api.ReviewComment]]
) -> api.ImportedProposals:
    """Store a proposal for each rule and each group of comments that is neither a rule nor was proposed before."""
    found = _merge_copies(
        [*(_from_file(uow, project, each) for each in request.rules), *(_from_reviews(uow, project, g) for g in groups)]
    )
    earlier = {each.id: each for each in uow.all(Proposal) if each.project == project.id}
    seen_comments = {comment for each in earlier.values() for comment in each.comments}
    # A retired rule counts too: a person ended it, and the file may still have its line.
    rules = KnowledgeScope.of(project).select(uow.all(Rule))
    titles = {title_key(title) for rule in rules for title in (rule.title, *rule.aliases)}
    new = []
    for each in found:
        if before := earlier.get(each.id):
            paths = _union(before.paths, each.paths)
            if before.status != "dropped" and paths != before.paths and not each.comments:
                new.append(each.replace(paths=paths))
        elif title_key(each.title) not in titles and seen_comments.isdisjoint(each.comments):
            new.append(each)
    reply = api.ImportedProposals(proposals=listed(uow, new), known=len(found) - len(new))
    if not request.dry_run:
        for each in new:
            uow.put(each)
    return reply


def _from_file(uow: UnitOfWork, project: Project, rule: api.WrittenRule) -> Proposal:
    fields = rule.model_dump(exclude={"detail"}) | {"type": "rule", "reason": rule.detail}
    return new_proposal(uow, project, proposal_id(project, rule.title), fields)


def _from_reviews(uow: UnitOfWork, project: Project, comments: Sequence[api.ReviewComment]) -> Proposal:
    remark = re.sub(r"(?i)^(?:please|pls),? ", "", comments[0].text)
    title = capitalized(textwrap.shorten(remark, _MAX_TITLE_CHARS, placeholder="…").rstrip(".:") or remark)
    by_pull_request: dict[str, api.ReviewComment] = {}
    for each in comments:
        by_pull_request.setdefault(each.pull_request, each)
    quotes = [f"{each.author or 'Someone'} in {name}: {each.text}" for name, each in by_pull_request.items()]
    named = ", ".join(list(by_pull_request)[:_MAX_NAMED_PULL_REQUESTS])
    unnamed = len(by_pull_request) - _MAX_NAMED_PULL_REQUESTS
    fields = {
        "type": "rule",
        "title": title,
        "quote": "\n".join(quotes[:_MAX_QUOTES]),
        "paths": scope_of(comments),
        "source": f"reviews: {named}" + (f" and {unnamed} more" if unnamed > 0 else ""),
        "comments": [digest(f"{each.pull_request}/{each.text}")[:12] for each in comments],
    }
    return new_proposal(uow, project, proposal_id(project, title), fields)


def _merge_copies(proposals: Iterable[Proposal]) -> list[Proposal]:
    """Keep the first of those with one title, covering the files of them all."""
    first: dict[str, Proposal] = {}
    for each in proposals:
        kept = first.setdefault(each.id, each)
        first[each.id] = kept.replace(paths=_union(kept.paths, each.paths))
    return list(first.values())


def _union(paths: list[str], others: list[str]) -> list[str]:
    # No globs mean every file.
    return list(dict.fromkeys([*paths, *others])) if paths and others else []
