"""Follows what a run's agents ask their teammates or a person, so that no question hangs or is lost."""

from collections.abc import Collection

from teamgraph_cli.work import prompts
from teamgraph_cli.work.context import WorkContext
from teamgraph_contracts.operations.messages import (
    MESSAGE_HISTORY,
    MESSAGE_STATUS,
    MessageHistory,
    MessageStatus,
    TrackedMessage,
)
from teamgraph_contracts.operations.workflow import Run

_PAGE = 200
_OPEN = ("stored", "read")


def is_for_person(question: TrackedMessage) -> bool:
    return question.to.startswith("@")


class Questions:
    def __init__(self, context: WorkContext) -> None:
        self._context = context
        self._newest_seen: int | None = None
        self.open: dict[int, TrackedMessage] = {}
        self._answers: dict[str, list[tuple[int, str]]] = {}

    def refresh(self, run: Run, senders: Collection[str]) -> None:
        """Take in new questions and answers. The first call goes back to the current step's request."""
        if self._newest_seen is None and run.requests:
            self._newest_seen = min(run.requests.values())
        while self._newest_seen is not None:
            page = self._context.call(MESSAGE_HISTORY, MessageHistory(newer_than=self._newest_seen, limit=_PAGE))
            for message in page.messages:
                self._take(run, message, senders)
                self._newest_seen = message.id
            if len(page.messages) < _PAGE:
                return

    def in_full(self, id: int) -> TrackedMessage:
        return self._context.call(MESSAGE_STATUS, MessageStatus(id=id)).messages[0]

    def asked_by(self, agent: str, request: int) -> list[TrackedMessage]:
        """Return the agent's open questions since a request to it."""
        return [each for each in self.open.values() if each.sender == agent and each.id > request]

    def answers(self, agent: str, request: int) -> list[str]:
        """Return a paragraph on each of the agent's questions since a request that has been settled."""
        return [text for id, text in self._answers.get(agent, []) if id > request]

    def give_up(self, run: Run, question: TrackedMessage) -> None:
        self._context.progress.event(run.id, "unanswered", f"{question.to} did not answer request {question.id}.")
        self._settle(question, prompts.no_answer(question))

    def _take(self, run: Run, message: TrackedMessage, senders: Collection[str]) -> None:
        if message.kind == "request" and message.sender in senders and message.state != "closed":
            self.open[message.id] = message
            if message.state in _OPEN:
                text = f"{message.sender} asks {message.to} (request {message.id}): {message.text}"
                self._context.progress.event(run.id, "question", text)
        elif message.reply_to in self.open:
            self._context.progress.event(run.id, "answer", f"{message.sender} answers {message.to}: {message.text}")
            self._settle(self.open[message.reply_to], prompts.answer(self.in_full(message.id)))

    def _settle(self, question: TrackedMessage, text: str) -> None:
        del self.open[question.id]
        self._answers.setdefault(question.sender, []).append((question.id, text))
