"""Formats search results as passages, which are also the answer of an expert that has no model."""

from teamgraph_contracts.operations.experts import Answer
from teamgraph_contracts.operations.search import Hit
from teamgraph_experts.investigation.context import Investigation

_PASSAGES = 5
_NO_MODEL = "No model is configured, so nothing was investigated."
_HOW_TO_CONFIGURE = "Set TEAMGRAPH_EXPERT_MODEL for the services, or this expert's `model` in teamgraph.toml."


async def best_passages(investigation: Investigation) -> Answer:
    hits = (await investigation.search(investigation.question, ["code", "doc"]))[:_PASSAGES]
    domain = investigation.domain
    if hits:
        label = f"These indexed passages of the {domain} domain match the question best. They are not an answer."
    else:
        paths = " ".join(investigation.expert.paths)
        label = f"No indexed passage in {paths} matches. Check the expert's `paths`, and run `teamgraph index`."
    return Answer(
        id=investigation.id,
        state="passages",
        answer="\n\n".join([f"{_NO_MODEL} {label}", *map(format_passage, hits)]),
        citations=[_citation(hit) for hit in hits],
        notices=[_HOW_TO_CONFIGURE],
    )


def _citation(hit: Hit) -> str:
    return f"{hit.path}:{hit.start_line}-{hit.end_line}"


def format_passage(hit: Hit) -> str:
    if hit.path and hit.start_line:
        return f"[{_citation(hit)}]\n{hit.text}"
    labels = (hit.kind, hit.author or hit.speaker, hit.age and f"{hit.age} old", hit.title, hit.stale)
    before, after = (
        [f"{turn.speaker}: {turn.text}" for turn in turns or ()] for turns in (hit.preceded_by, hit.followed_by)
    )
    own = f"{hit.speaker}: {hit.text}" if before or after else hit.text
    return "\n".join([f"[{', '.join(filter(None, labels))}]", *before, own, *after])
