"""Telling a session about its mail, once. Only the agent's own `message_wait` or answer makes a message read."""

from teamgraph_hook.context import Section, first_of, mail_entry
from teamgraph_hook.events import Payload
from teamgraph_hook.records import SessionRecord, State

WAKE_CALL = "You have mail from your team."
HOW_TO = "Read it with message_wait, and acknowledge it. Answer each request once, with message_send and reply_to."
_LISTED = 8


def watch_arguments(state: State) -> Payload:
    return {"newer_than": state.get("mail_told", 0), "timeout_s": 0}


def claim_untold(record: SessionRecord, mail: Payload) -> list[Payload]:
    """The messages that this session has not been told of. They count as told from now on."""
    if not (messages := mail.get("messages")):
        return []
    with record.change() as state:
        told = state.get("mail_told", 0)
        state["mail_told"] = max(told, messages[-1]["id"])
    return [message for message in messages if message["id"] > told]


def mail_section(messages: list[Payload], heading: str = "New mail from teammates, in their words.") -> Section:
    return Section(f"{heading} {HOW_TO}", first_of(list(map(mail_entry, messages)), _LISTED))


def open_requests(mail: Payload) -> list[Payload]:
    unread = [message for message in mail.get("messages", []) if message["kind"] == "request"]
    return [*mail.get("unanswered", []), *unread]
