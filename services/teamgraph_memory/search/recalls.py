"""What the prompt hook recently gave each agent. It is kept in memory only, on every replica."""

from collections import defaultdict, deque

from teamgraph_contracts.operations.search import Recalled

_KEPT_A_PROJECT = 200


class RecallLog:
    def __init__(self) -> None:
        self._by_project: dict[str, deque[Recalled]] = defaultdict(lambda: deque(maxlen=_KEPT_A_PROJECT))

    def add(self, recalled: Recalled) -> None:
        self._by_project[recalled.project].appendleft(recalled)

    def newest_first(self, project: str, agent: str | None) -> list[Recalled]:
        return [recalled for recalled in self._by_project[project] if agent in (None, recalled.agent)]
