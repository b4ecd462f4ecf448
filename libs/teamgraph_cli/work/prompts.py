"""Writes what a headless client is told at the start of a turn."""

from collections.abc import Sequence

from teamgraph_cli.work.rules import Ending
from teamgraph_contracts.operations.messages import Message
from teamgraph_contracts.operations.workflow import Run
from teamgraph_core.context_block import render
from teamgraph_core.excerpts import one_line

_AGAIN: dict[Ending, str] = {
    "finished": "Your last turn ended, and this is still open. Finish it, and make the call that it asks for.",
    "asked": "Go on with this.",
    "died": "Your last turn was cut off. Look at what is done already, and go on from there.",
    "stalled": "Your last turn was silent for too long, and was ended. Start no command that waits for input.",
}


def step_prompt(run: Run, person: str, request: Message, last: Ending | None, answers: Sequence[str]) -> str:
    """Return a prompt that is whole by itself, since a client may have lost or compacted the earlier ones."""
    team = ", ".join(f"{agent} ({role})" for role, agent in (run.agents or {}).items())
    name = person.removeprefix("@")  # An at sign would reach some models escaped.
    setting = (
        f"You work unattended, in this run's own worktree. Nobody reads your replies. The run's agents: {team}. "
        f"If you cannot go on without an answer, ask one of them, or the person ({name}, with an at sign in front), "
        "with message_send, and end your turn: the answer starts your next one. "
        "Once the step is completed, end your turn."
    )
    note = next((event.note for event in run.history or [] if event.what == "started"), None)
    is_told = not note or one_line(note) in one_line(request.text)
    brief = "" if is_told else f"The run was started with this note:\n{_as_quote(note or '')}"
    return _prompt(run, setting, brief, _AGAIN[last] if last else "", *answers, request.text)


def question_prompt(run: Run, question: Message, last: Ending | None) -> str:
    setting = f"You work unattended, in the worktree of run {run.id} ({run.title}). Nobody reads your replies."
    how = f"Answer with message_send(reply_to={question.id}, text=...), and then end your turn."
    return _prompt(run, setting, _AGAIN[last] if last else "", _quoted(f"Request {question.id}", question), how)


def answer(response: Message) -> str:
    return _quoted(f"The answer to your request {response.reply_to}", response)


def no_answer(question: Message) -> str:
    return f"{question.to} did not answer your request {question.id}. Decide for yourself, or ask the person."


def _quoted(heading: str, message: Message) -> str:
    file = f" (see {message.file})" if message.file else ""
    return f"{heading}, from {message.sender}{file}, in their words:\n{_as_quote(message.text)}"


def _as_quote(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.splitlines())


def _prompt(run: Run, *paragraphs: str) -> str:
    # Hooks store a prompt as a person's words, and search memory for it. They leave out the block and keep the title.
    block = render([("", "\n\n".join(filter(None, paragraphs)))])
    return f"{block}\n\n{run.title}"
