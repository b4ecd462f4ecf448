"""Joins a found turn with the turns that it cannot be read without.

A prompt needs its answer. What an assistant said needs the user's next turn, which may have rejected it. Who spoke
and in which order decides that, since any words at all can be a correction.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import groupby

import numpy as np

from teamgraph_contracts.caller import Caller
from teamgraph_memory.context import Memory
from teamgraph_memory.conversations.sessions import Session
from teamgraph_memory.index.adjacency import Link
from teamgraph_memory.index.contents import Contents
from teamgraph_memory.index.documents import is_searchable
from teamgraph_memory.index.rows import seconds
from teamgraph_memory.persistence.visibility import is_visible
from teamgraph_memory.search.query import Query
from teamgraph_memory.search.requests import expects_answer, is_question
from teamgraph_memory.store.port import Node

_USER, _ASSISTANT = "user", "assistant"
_ROLES = {"user": _USER, "human": _USER, **dict.fromkeys(("assistant", "ai", "model", "agent"), _ASSISTANT)}
_READ_AHEAD = (4, 12, 48, 192)
"""Turns to read in each round. Most exchanges are short, but an agent may report many steps before it concludes."""
_MOST_REPLIES = 2
"""How many of an assistant's replies are followed, while the user keeps asking about the same subject."""
_MOST_REACTIONS = 3
_MOST_TURNS = 8
_PROPOSES = re.compile(
    r"\b(?:will|would|shall|should|could|going to|let['’]?s|let me"
    r"|plan\w*|propos\w+|suggest\w*|recommend\w*)\b|['’]ll\b",
    re.IGNORECASE,
)

Run = list[Node]
"""Consecutive turns of one side."""


@dataclass(frozen=True)
class Exchange:
    """A found entry, and for a turn the others that are shown with it."""

    node: Node
    span: Sequence[str] = ()
    """The ids of consecutive turns, from the first that is shown to the last."""
    turns: Mapping[str, Node] = field(default_factory=dict)
    """Those that are shown, by id. Of a long turn it is the window that matched, or else the first."""
    is_unanswered: bool = False

    @property
    def before(self) -> list[Node]:
        return self._shown(self.span[: self._place])

    @property
    def after(self) -> list[Node]:
        return self._shown(self.span[self._place + 1 :])

    def overlaps(self, other: "Exchange") -> bool:
        return not set(self.span).isdisjoint(other.span)

    def joined(self, other: "Exchange") -> "Exchange":
        """Take in the turns of an exchange that overlaps this one and ranks below it."""
        earlier, later = (self, other) if other.span[0] in self.span else (other, self)
        turns = {**other.turns, **self.turns, _turn_id(other.node): other.node, _turn_id(self.node): self.node}
        return Exchange(self.node, list(dict.fromkeys([*earlier.span, *later.span])), turns)

    @property
    def _place(self) -> int:
        return self.span.index(_turn_id(self.node)) if self.span else 0

    def _shown(self, ids: Sequence[str]) -> list[Node]:
        return [self.turns[turn] for turn in ids if turn in self.turns]


async def exchanges(
    memory: Memory,
    caller: Caller,
    ranked: Sequence[Node],
    limit: int,
    *,
    unasked: bool,
    as_of: str | None = None,
    with_query_words: Collection[str] = (),
) -> list[Exchange]:
    """Fill up to `limit` places from entries in order of rank, with each exchange once.

    A question or request without an answer gets only a place that is left over, and none when `unasked`. It does come
    first if it is among the ids `with_query_words` and nothing else that was found is, or a search could never find it.
    """
    placed: list[Exchange] = []
    unanswered: list[Exchange] = []
    while ranked and (free := limit - len(placed)) > 0:
        batch, ranked = ranked[:free], ranked[free:]
        onward = await _read_onward(memory, caller, [node for node in batch if node.label == "Turn"], as_of)
        for node in batch:
            exchange = exchange_of(node, onward[node.id]) if onward.get(node.id) else Exchange(node)
            # Between people, a question often carries news of its own, so a search keeps it in its place.
            if exchange.is_unanswered and (unasked or _side(node) == _USER):
                unanswered.append(exchange)
            else:
                placed = with_exchange(placed, exchange, keeps_people_apart=not unasked)
    spare = [] if unasked else [each for each in unanswered if not any(map(each.overlaps, placed))]
    if not any(each.node.id in with_query_words for each in placed):
        return sorted([*placed, *spare], key=lambda each: each.node.id not in with_query_words)[:limit]
    return [*placed, *spare][:limit]


def exchange_of(found: Node, onward: Sequence[Node]) -> Exchange:
    """Choose what to show with a found window. `onward` is its turn's first window and the turns after it."""
    runs = _runs(onward)
    own, texts = runs[0], (onward[0].props["text"], found.props["text"])
    is_unanswered = False
    if _side(found) == _USER:
        # A prompt that the user followed with another was interrupted, or the reply may be to the other.
        asks = any(map(expects_answer, texts))
        is_unanswered = asks and (len(own) > 1 or len(runs) == 1)
        following = _replies(runs[1:]) if len(own) == 1 else []
    elif _is_assistants(runs):
        following = _replies(runs)
    else:
        asks = is_question(found.props["text"])
        is_unanswered = asks and len(runs) == 1
        following = runs[1][:1] if asks and not is_unanswered else []
    ids = [turn.id for turn in onward]
    last = ids.index(following[-1].id) if following else 0
    return Exchange(found, ids[: last + 1], {turn.id: turn for turn in following} | {ids[0]: found}, is_unanswered)


def with_exchange(placed: Sequence[Exchange], new: Exchange, *, keeps_people_apart: bool) -> list[Exchange]:
    """Add an exchange below the others, or join it to the best one that it overlaps."""
    touched = [exchange for exchange in placed if exchange.overlaps(new)]
    if not touched:
        return [*placed, new]
    is_between_people = all(_side(turn) != _USER for each in (*touched, new) for turn in each.turns.values())
    if keeps_people_apart and is_between_people and _side(new.node) != _ASSISTANT:
        # Each person's turn is evidence in its own right, so it stays a hit and is attached to no other.
        hits = {_turn_id(exchange.node) for exchange in (*touched, new)}
        return [_without(exchange, hits) for exchange in (*placed, new)]
    joined = reduce(Exchange.joined, [touched[0], new, *touched[1:]])
    if len(joined.turns) <= _MOST_TURNS:
        return [joined if each is touched[0] else each for each in placed if each not in touched[1:]]
    is_shown = any(_turn_id(new.node) in exchange.turns for exchange in touched)
    return list(placed) if is_shown else [*placed, new]


def _without(exchange: Exchange, ids: set[str]) -> Exchange:
    turns = {turn: node for turn, node in exchange.turns.items() if turn not in ids or node is exchange.node}
    return Exchange(exchange.node, exchange.span, turns)


def _replies(runs: Sequence[Run]) -> list[Node]:
    """From an assistant's run on, take its concluding turn and the user's reaction. A question there needs its own."""
    taken: list[Node] = []
    for at in range(0, min(len(runs), 2 * _MOST_REPLIES), 2):
        conclusion = runs[at][-1]
        taken.append(conclusion)
        if at + 1 == len(runs) or _side(runs[at + 1][0]) != _USER:
            break
        first, *more = reaction = runs[at + 1][:_MOST_REACTIONS]
        asks = is_question(first.props["text"])
        answer = runs[at + 2][-1:] if at + 2 < len(runs) else []
        # After a plan, any question may be an objection.
        is_plan = any(_PROPOSES.search(turn.props["text"]) for turn in (conclusion, runs[at][0]))
        if asks and not is_plan and not _share_a_word([taken[-1], runs[at][0]], [*reaction, *answer]):
            break  # The user went on to another subject.
        taken += [first, *(turn for turn in more if not expects_answer(turn.props["text"]))]
        if not asks:
            break
    return taken


def _share_a_word(some: Sequence[Node], others: Sequence[Node]) -> bool:
    one, other = ({term for turn in turns for term in Query(turn.props["text"]).terms} for turns in (some, others))
    return not one.isdisjoint(other)


def _side(turn: Node) -> str:
    """Return the user, the assistant, or a person's name. The hooks name an assistant after the agent that it is."""
    speaker: str = turn.props.get("speaker", "")
    return _ROLES.get(speaker.casefold()) or (_ASSISTANT if speaker == turn.props.get("author") else speaker)


def _runs(turns: Sequence[Node]) -> list[Run]:
    return [list(run) for _, run in groupby(turns, _side)]


def _is_assistants(runs: Sequence[Run]) -> bool:
    """Say whether the first run is an assistant's. Whoever talks with `user` is one, under any name."""
    return _side(runs[1][0]) == _USER if len(runs) > 1 else _side(runs[0][0]) == _ASSISTANT


def _turn_id(window: Node) -> str:
    return Session(window.partition, window.props["lane"], window.props["session"]).turn_id(window.props["turn"])


async def _read_onward(
    memory: Memory, caller: Caller, windows: Sequence[Node], as_of: str | None
) -> dict[str, list[Node]]:
    """Read, for each window, its turn and as many later ones as its exchange can reach."""
    onward: dict[str, list[Node]] = {window.id: [] for window in windows}
    unread = {window.id: _turn_id(window) for window in windows}
    latest = seconds(as_of, np.inf)
    for count in _READ_AHEAD:
        if not unread:
            break
        # The index knows the order of turns, which spares a call to the store for each step.
        chains = _chains(await memory.indexes.current(caller.project), unread, count + 1)
        nodes = await memory.store.get(list({turn for chain in chains.values() for turn in chain[:count]}))
        unread = {}
        for window, chain in chains.items():
            for turn in map(nodes.get, chain[:count]):
                is_readable = turn and is_searchable(turn) and is_visible(turn, caller)
                if not turn or not is_readable or seconds(turn.props.get("time"), 0) > latest:
                    break
                onward[window].append(turn)
            else:
                if len(chain) > count and not _is_enough(_runs(onward[window])):
                    unread[window] = chain[count]
    return onward


def _chains(index: Contents, starts: Mapping[str, str], length: int) -> dict[str, list[str]]:
    """Follow NEXT edges from each starting turn, for a chain of up to `length` ids."""
    chains = {window: [turn] for window, turn in starts.items()}
    here = {window: row for window, turn in starts.items() if (row := index.rows.find(turn)) is not None}
    for _ in range(length - 1):
        if not here:
            break
        ends = index.adjacency.steps(np.array(list(here.values()))).along(Link.NEXT).ends(len(here))
        here = {window: row for window, row in zip(here, ends.tolist(), strict=True) if row >= 0}
        for window, row in here.items():
            chains[window].append(index.rows.ids[row])
    return chains


def _is_enough(runs: Sequence[Run]) -> bool:
    """Say whether later turns could no longer change the exchange. The last run may not be complete."""
    if len(runs) > 1 and _USER not in (_side(runs[0][0]), _side(runs[1][0])):
        return True
    reactions = [run for run in runs[1:-1] if _side(run[0]) == _USER]
    return len(runs) > 2 * _MOST_REPLIES + 2 or not all(is_question(run[0].props["text"]) for run in reactions)
