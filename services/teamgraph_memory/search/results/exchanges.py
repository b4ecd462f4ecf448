"""Joins a found turn with the turns that it cannot be read without.

A prompt needs its answer. What an assistant said needs the user's next turn, which may have rejected it. Who spoke
and in which order decides that, since any words at all can be a correction.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import groupby

from teamgraph_memory.persistence.sessions import Session
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.parsing.questions import expects_answer, is_question
from teamgraph_memory.store.port import Node

_USER, _ASSISTANT = "user", "assistant"
_ROLES = {"user": _USER, "human": _USER, **dict.fromkeys(("assistant", "ai", "model", "agent"), _ASSISTANT)}
_MAX_REPLIES = 2
"""How many of an assistant's replies are followed, while the user keeps asking about the same subject."""
_MAX_REACTIONS = 3
_MAX_TURNS = 8
_PROPOSES = re.compile(
    r"\b(?:will|would|shall|should|could|going to|let['’]?s|let me"
    r"|plan\w*|propos\w+|suggest\w*|recommend\w*)\b|['’]ll\b",
    re.IGNORECASE,
)

Run = list[Node]
"""Consecutive turns of one party."""


@dataclass(frozen=True)
class Exchange:
    """A found entry, and for a turn the others that are shown with it."""

    node: Node
    span: Sequence[str] = ()
    """The ids of consecutive turns, from the first that is shown to the last."""
    turns: Mapping[str, Node] = field(default_factory=dict)
    """The turns that are shown, by id. A long turn is shown by the window that matched, or else the first."""
    is_unanswered: bool = False

    @property
    def before(self) -> list[Node]:
        return self._shown(self.span[: self._position])

    @property
    def after(self) -> list[Node]:
        return self._shown(self.span[self._position + 1 :])

    def overlaps(self, other: "Exchange") -> bool:
        return not set(self.span).isdisjoint(other.span)

    def merged(self, other: "Exchange") -> "Exchange":
        """Add the turns of an exchange that overlaps this one and ranks below it."""
        earlier, later = (self, other) if other.span[0] in self.span else (other, self)
        turns = {**other.turns, **self.turns, turn_id(other.node): other.node, turn_id(self.node): self.node}
        return Exchange(self.node, list(dict.fromkeys([*earlier.span, *later.span])), turns)

    @property
    def _position(self) -> int:
        return self.span.index(turn_id(self.node)) if self.span else 0

    def _shown(self, ids: Sequence[str]) -> list[Node]:
        return [self.turns[turn] for turn in ids if turn in self.turns]


def exchange_of(found: Node, onward: Sequence[Node]) -> Exchange:
    """Choose what to show with a found window. `onward` is its turn's first window and the turns after it."""
    runs = _runs(onward)
    own, texts = runs[0], (onward[0].props["text"], found.props["text"])
    is_unanswered = False
    if is_from_user(found):
        # A prompt that the user followed with another was interrupted, or the reply may be to the other.
        asks = any(map(expects_answer, texts))
        is_unanswered = asks and (len(own) > 1 or len(runs) == 1)
        following = _replies(runs[1:]) if len(own) == 1 else []
    elif _starts_with_assistant(runs):
        following = _replies(runs)
    else:
        asks = is_question(found.props["text"])
        is_unanswered = asks and len(runs) == 1
        following = runs[1][:1] if asks and not is_unanswered else []
    ids = [turn.id for turn in onward]
    last = ids.index(following[-1].id) if following else 0
    return Exchange(found, ids[: last + 1], {turn.id: turn for turn in following} | {ids[0]: found}, is_unanswered)


def add_exchange(placed: Sequence[Exchange], new: Exchange, *, keeps_people_apart: bool) -> list[Exchange]:
    """Add an exchange below the others, or join it to the best one that it overlaps."""
    overlapping = [exchange for exchange in placed if exchange.overlaps(new)]
    if not overlapping:
        return [*placed, new]
    is_between_people = not any(is_from_user(turn) for each in (*overlapping, new) for turn in each.turns.values())
    if keeps_people_apart and is_between_people and _party(new.node) != _ASSISTANT:
        # Each person's turn is evidence in its own right, so it stays a hit and is attached to no other.
        hits = {turn_id(exchange.node) for exchange in (*overlapping, new)}
        return [_without(exchange, hits) for exchange in (*placed, new)]
    merged = reduce(Exchange.merged, [overlapping[0], new, *overlapping[1:]])
    if len(merged.turns) <= _MAX_TURNS:
        return [merged if each is overlapping[0] else each for each in placed if each not in overlapping[1:]]
    is_shown = any(turn_id(new.node) in exchange.turns for exchange in overlapping)
    return list(placed) if is_shown else [*placed, new]


def _without(exchange: Exchange, ids: set[str]) -> Exchange:
    turns = {turn: node for turn, node in exchange.turns.items() if turn not in ids or node is exchange.node}
    return Exchange(exchange.node, exchange.span, turns)


def _replies(runs: Sequence[Run]) -> list[Node]:
    """Return an assistant's concluding turn and the user's reaction, and if that is a question, the next pair."""
    taken: list[Node] = []
    for at in range(0, min(len(runs), 2 * _MAX_REPLIES), 2):
        conclusion = runs[at][-1]
        taken.append(conclusion)
        if at + 1 == len(runs) or not is_from_user(runs[at + 1][0]):
            break
        first, *more = reaction = runs[at + 1][:_MAX_REACTIONS]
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


def is_from_user(turn: Node) -> bool:
    return _party(turn) == _USER


def _party(turn: Node) -> str:
    """Return the user, the assistant, or a person's name. The hooks name an assistant after the agent that it is."""
    speaker: str = turn.props.get("speaker", "")
    return _ROLES.get(speaker.casefold()) or (_ASSISTANT if speaker == turn.props.get("author") else speaker)


def _runs(turns: Sequence[Node]) -> list[Run]:
    return [list(run) for _, run in groupby(turns, _party)]


def _starts_with_assistant(runs: Sequence[Run]) -> bool:
    """Return whether the first run is an assistant's. Whoever talks with `user` is one, under any name."""
    return is_from_user(runs[1][0]) if len(runs) > 1 else _party(runs[0][0]) == _ASSISTANT


def turn_id(window: Node) -> str:
    return Session(window.partition, window.props["lane"], window.props["session"]).turn_id(window.props["turn"])


def is_complete(onward: Sequence[Node]) -> bool:
    """Return whether later turns could no longer change the exchange. The last run may not have ended."""
    runs = _runs(onward)
    if len(runs) > 1 and _USER not in (_party(runs[0][0]), _party(runs[1][0])):
        return True
    reactions = [run for run in runs[1:-1] if is_from_user(run[0])]
    return len(runs) > 2 * _MAX_REPLIES + 2 or not all(is_question(run[0].props["text"]) for run in reactions)
