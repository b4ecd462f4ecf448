"""Decides what a batch of turns adds to the graph. A long turn's later windows are PART_OF its first."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.conversations import Turn
from teamgraph_memory.code.naming import meant_by, named_in
from teamgraph_memory.code.view import CodeView, Source
from teamgraph_memory.conversations.text import windows
from teamgraph_memory.persistence.ids import digest
from teamgraph_memory.persistence.sessions import Session, agent_node
from teamgraph_memory.store.port import Commit, Edge, Node, Properties

CODE_LINKS = ("DISCUSSES", "MENTIONS")


def code_link(code: CodeView, turn_id: str, source: Source) -> Edge:
    return Edge(turn_id, "MENTIONS" if source.symbol else "DISCUSSES", code.lasting_id(source))


@dataclass(frozen=True)
class Capture:
    session: Session
    caller: Caller
    code: CodeView
    stored: Mapping[str, Node]
    """What the store has of the session and of the batch's turns."""
    now: str

    def changed(self, turns: Sequence[Turn]) -> list[Turn]:
        """The turns that are new, or whose text is."""
        return [turn for turn in turns if self._stored_props(turn).get("digest") != digest(turn.text)]

    def commit(self, turns: Sequence[Turn], outdated_links: Sequence[Edge]) -> Commit:
        """Every change rewrites the session's node, so that two captures of one session cannot cross."""
        agent = agent_node(self.caller)
        session = self.stored.get(self.session.id) or self.session.new_node(self.caller, turns[0].time or self.now)
        edges, last = self._order(turns, session.props.get("last_turn"))
        nodes = [agent, replace(session, props={**session.props, "last_turn": last})]
        outdated_windows: list[str] = []
        for turn in self.changed(turns):
            first, *later = self._windows(turn)
            nodes += [first, *later]
            edges += [Edge(first.id, "IN_SESSION", session.id), Edge(first.id, "CAPTURED_BY", agent.id)]
            edges += [Edge(window.id, "PART_OF", first.id) for window in later]
            edges += self._code_links(first, turn.files)
            edges += [edge for window in later for edge in self._code_links(window, ())]
            outdated_windows += [f"{first.id}:{n}" for n in range(1, self._stored_props(turn).get("windows", 1))]
        return Commit(
            self.session.project,
            nodes=nodes,
            edges=edges,
            delete_nodes=outdated_windows,
            delete_edges=outdated_links,
            expect={session.id: session.version},
        )

    def _order(self, turns: Sequence[Turn], last: str | None) -> tuple[list[Edge], str | None]:
        """NEXT edges to and from the new turns, and the turn that then ends the session."""
        ids = [self.session.turn_id(turn.id) for turn in turns]
        # A batch with no known turn carries on from the end. Otherwise the known ones say where the others belong.
        chain = [last, *ids] if last and not any(turn in self.stored for turn in ids) else ids
        new = {turn for turn in ids if turn not in self.stored}
        edges = [Edge(one, "NEXT", other) for one, other in pairwise(chain) if one in new or other in new]
        return edges, ids[-1] if last is None or last in chain else last

    def _windows(self, turn: Turn) -> Iterator[Node]:
        first_id, texts = self.session.turn_id(turn.id), windows(turn.text)
        shared = {
            "kind": "conversation",
            "lane": self.session.lane,
            "session": self.session.name,
            "turn": turn.id,
            "speaker": turn.speaker,
            "author": self.caller.name,
            "branch": self.caller.branch or None,
            "time": turn.time or self._stored_props(turn).get("time", self.now),
        }
        yield Node(first_id, "Turn", shared | {"text": texts[0], "digest": digest(turn.text), "windows": len(texts)})
        for number, text in enumerate(texts[1:], 1):
            yield Node(f"{first_id}:{number}", "Turn", shared | {"text": text})

    def _code_links(self, window: Node, files: Sequence[str]) -> list[Edge]:
        given = filter(None, (meant_by(self.code, path) for path in files))
        sources = dict.fromkeys([*given, *named_in(self.code, window.props["text"])])
        return [code_link(self.code, window.id, source) for source in sources]

    def _stored_props(self, turn: Turn) -> Properties:
        node = self.stored.get(self.session.turn_id(turn.id))
        return node.props if node else {}
