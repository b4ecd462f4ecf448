"""What memory holds about a prompt or a file, less what the session has been shown already."""

from teamgraph_hook.context import (
    REFERENCE,
    Section,
    entries_by_id,
    fitted_block,
    hit_entry,
    ids_in,
    quoted,
    sections_of,
)
from teamgraph_hook.events import Payload
from teamgraph_hook.records import State
from teamgraph_hook.session import Session
from teamgraph_hook.settings import context_tokens

_LONGEST_PROMPT = 20_000
_CHARACTERS_PER_TOKEN = 4
_NEIGHBOURS = 5
_MOST_SHOWN = 5000
"""As many ids as a call may exclude."""
_MOST_PATHS = 200


def about_prompt(session: Session, state: State, prompt: str) -> dict[str, Payload]:
    """The calls to make."""
    budget = _CHARACTERS_PER_TOKEN * context_tokens()
    if len(prompt) > _LONGEST_PROMPT:
        prompt = prompt[: _LONGEST_PROMPT // 2] + prompt[-_LONGEST_PROMPT // 2 :]  # The question may follow a paste.
    asked = {"prompt": prompt, "budget": budget, **_unseen(session, state)}
    return {"memory_recall": asked} if prompt else {}


def about_files(session: Session, state: State, paths: list[str]) -> dict[str, Payload]:
    """Return the calls to make about the first file. With the files' rules, they share the budget."""
    if not paths:
        return {}
    budget = _CHARACTERS_PER_TOKEN * _half_budget()
    return {
        "file_memory": {"path": paths[0], "budget": budget, **_unseen(session, state)},
        "code_explore": {"target": paths[0], "limit": _NEIGHBOURS},
    }


def owed_knowledge(state: State, paths: list[str]) -> dict[str, Payload]:
    """Return the calls for the rules of these files, and for the knowledge that earlier hooks could not show."""
    calls: dict[str, Payload] = {}
    unseen = {"exclude": state["shown"]} if state.get("shown") else {}
    if state.get("owed_knowledge"):
        calls["knowledge_briefing"] = {"budget": context_tokens(), **unseen}
    if owed := _with_owed_paths(state, paths):
        calls["knowledge_at_paths"] = {"paths": owed, "budget": _half_budget(), **unseen}
    return calls


def present(session: Session, team: list[Section], replies: dict[str, Payload], paths: list[str]) -> str:
    """Return the text for the model. Only what fits in it counts as shown, and the next hook brings the rest.

    `team` is told in this order, but with the gates after its first section if that says who the agent is.
    """
    # Tools run side by side, and another hook may have shown the same since this one asked.
    with session.record.change() as state:
        had = set(state.get("shown", []))
        general, general_entries = _unshown(replies.get("knowledge_briefing", {}), had)
        local, local_entries = _unshown(replies.get("knowledge_at_paths", {}), had | general_entries.keys())
        known = general_entries | local_entries
        found = [*replies.get("memory_recall", {}).get("hits", []), *replies.get("file_memory", {}).get("hits", [])]
        # The client has given the model its own instructions file already.
        found = [hit for hit in found if hit.get("path") != session.adapter.instructions_file]
        hits = {hit["id"]: hit for hit in found if hit["id"] not in had and hit["id"] not in known}
        entries = {id: hit_entry(hit) for id, hit in hits.items()}
        related = _related_code(paths[0], replies.get("code_explore", {})) if paths else ""
        recalled = Section(REFERENCE, [*entries.values(), related])
        unsaid = [Section(*section) for section in state.get("unsaid", [])]
        # Knowledge has its gates first. Only a briefing's first section, on who the agent is, has no heading.
        gates_at = 1 if team and not team[0].heading else len(team)
        text, cut = fitted_block(
            [*unsaid, *team[:gates_at], *general[:1], *team[gates_at:], *general[1:], *local, recalled]
        )

        shown = [id for id, entry in known.items() if entry not in cut]
        shown += [each for id, entry in entries.items() if entry not in cut for each in ids_in(hits[id])]
        state["shown"] = list(dict.fromkeys([*state.get("shown", []), *shown]))[-_MOST_SHOWN:]
        left = (Section(each.heading, [entry for entry in each.entries if entry in cut]) for each in (*unsaid, *team))
        state["unsaid"] = [section for section in left if section.entries]
        if "knowledge_briefing" in replies:
            state["owed_knowledge"] = not cut.isdisjoint(general_entries.values())
        if "knowledge_at_paths" in replies:
            state["owed_paths"] = [] if cut.isdisjoint(local_entries.values()) else _with_owed_paths(state, paths)
            if cut.isdisjoint(recalled.entries):
                state["files_told"] = [*state.get("files_told", []), *paths[:1]][-_MOST_SHOWN:]
    return text


def _unshown(briefing: Payload, had: set[str]) -> tuple[list[Section], dict[str, str]]:
    """Return a briefing's sections without the entries that the session has had, and the remaining entries by id."""
    entries = entries_by_id(briefing)
    old = {entries.pop(id) for id in had & entries.keys()}
    sections = sections_of(briefing)
    return [Section(heading, [line for line in lines if line not in old]) for heading, lines in sections], entries


def _with_owed_paths(state: State, paths: list[str]) -> list[str]:
    return list(dict.fromkeys([*paths, *state.get("owed_paths", [])]))[:_MOST_PATHS]


def _half_budget() -> int:
    return max(100, context_tokens() // 2)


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
