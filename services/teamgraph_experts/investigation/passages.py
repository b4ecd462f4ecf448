"""What an expert gives when it has no model: search results from its domain."""

from teamgraph_contracts.operations.experts import Answer
from teamgraph_contracts.operations.search import Hit
from teamgraph_experts.investigation.inquiry import Inquiry

_PASSAGES = 5
_NO_MODEL = "No model is configured, so nothing was investigated."
_HOW_TO_CONFIGURE = "Set TEAMGRAPH_EXPERT_MODEL for the services, or this expert's `model` in teamgraph.toml."


async def best_passages(inquiry: Inquiry) -> Answer:
    hits = (await inquiry.search(inquiry.question, ["code", "doc"]))[:_PASSAGES]
    if hits:
        label = (
            f"These indexed passages of the {inquiry.domain} domain match the question best. They are not an answer."
        )
    else:
        paths = " ".join(inquiry.expert.paths)
        label = f"No indexed passage in {paths} matches. Check the expert's `paths`, and run `teamgraph index`."
    return Answer(
        id=inquiry.id,
        state="passages",
        answer="\n\n".join([f"{_NO_MODEL} {label}", *map(passage, hits)]),
        citations=[place(hit) for hit in hits],
        notices=[_HOW_TO_CONFIGURE],
    )


def place(hit: Hit) -> str:
    return f"{hit.path}:{hit.start_line}-{hit.end_line}"


def passage(hit: Hit) -> str:
    if hit.path and hit.start_line:
        return f"[{place(hit)}]\n{hit.text}"
    labels = (hit.kind, hit.author or hit.speaker, hit.age and f"{hit.age} old", hit.title, hit.stale)
    before, after = (
        [f"{turn.speaker}: {turn.text}" for turn in turns or ()] for turns in (hit.preceded_by, hit.followed_by)
    )
    own = f"{hit.speaker}: {hit.text}" if before or after else hit.text
    return "\n".join([f"[{', '.join(filter(None, labels))}]", *before, own, *after])
