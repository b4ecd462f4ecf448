"""What memory holds about a prompt or a file, less what the session has been shown already."""

from teamgraph_hook.context import REFERENCE, Section, block, hit_entry, ids_in, quoted, sections_of
from teamgraph_hook.events import Payload
from teamgraph_hook.records import State
from teamgraph_hook.session import Session
from teamgraph_hook.settings import context_tokens

_LONGEST_PROMPT = 20_000
_CHARACTERS_PER_TOKEN = 4
_NEIGHBOURS = 5


def about_prompt(session: Session, state: State, prompt: str) -> dict[str, Payload]:
    """The calls to make."""
    budget = _CHARACTERS_PER_TOKEN * context_tokens()
    if len(prompt) > _LONGEST_PROMPT:
        prompt = prompt[: _LONGEST_PROMPT // 2] + prompt[-_LONGEST_PROMPT // 2 :]  # The question may follow a paste.
    asked = {"prompt": prompt, "budget": budget, **_unseen(session, state)}
    return {"memory_recall": asked} if prompt else {}


def about_files(session: Session, state: State, paths: list[str]) -> dict[str, Payload]:
    """The calls to make: for the rules of every file, and for the rest of the first. Each gets half the budget."""
    if not paths:
        return {}
    tokens = max(100, context_tokens() // 2)
    return {
        "knowledge_at_paths": {"paths": paths, "exclude": state.get("shown", []), "budget": tokens},
        "file_memory": {"path": paths[0], "budget": _CHARACTERS_PER_TOKEN * tokens, **_unseen(session, state)},
        "code_explore": {"target": paths[0], "limit": _NEIGHBOURS},
    }


def present(session: Session, leading: list[Section], replies: dict[str, Payload], paths: list[str]) -> str:
    """The text for the model. Only what fits in it counts as shown."""
    knowledge = replies.get("knowledge_at_paths", {})
    hits = [*replies.get("memory_recall", {}).get("hits", []), *replies.get("file_memory", {}).get("hits", [])]
    # Tools run side by side, and another hook may have shown the same since this one asked.
    had = {*session.record.read().get("shown", []), *knowledge.get("ids", [])}
    # The client has given the model its own instructions file already.
    news = [hit for hit in hits if hit["id"] not in had and hit.get("path") != session.adapter.instructions_file]
    entries = {hit["id"]: hit_entry(hit) for hit in news}
    related = _related_code(paths[0], replies.get("code_explore", {})) if paths else ""
    text = block([*leading, *sections_of(knowledge), Section(REFERENCE, [*entries.values(), related])])
    shown = [id for hit in news if entries[hit["id"]].partition("\n")[0] in text for id in ids_in(hit)]
    session.record.first_time("shown", [*knowledge.get("ids", []), *shown])
    if "knowledge_at_paths" in replies:
        session.record.first_time("files_told", paths[:1])
    return text


def _unseen(session: Session, state: State) -> Payload:
    # After compaction, the session's own earlier turns are as much news to it as anyone's.
    own = None if state.get("compacted") else session.event.session or None
    return {"session": own, "exclude": state.get("shown", [])}


def _related_code(path: str, explored: Payload) -> str:
    kinds = {
        "used by": explored.get("dependents", []),
        "often edited with": list(explored.get("edited_with", {})),
        "described in": list(dict.fromkeys(spot["path"] for spot in explored.get("docs", []))),
    }
    facts = "; ".join(f"{kind} {', '.join(paths)}" for kind, paths in kinds.items() if paths)
    return facts and quoted(f"- [code {path}] {facts}")
