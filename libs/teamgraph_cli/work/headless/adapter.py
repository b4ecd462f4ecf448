"""What an adapter for a headless client provides: its command line, and a reader for its stream of JSON events."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from teamgraph_contracts.evidence import Tokens

Event = Mapping[str, Any]

_SUBJECT_ARGUMENTS = ("command", "file_path", "path", "pattern", "query", "action", "to")


class Invocation(NamedTuple):
    """One start of a client. The prompt is no part of it: that goes to standard input, where it is never an option."""

    checkout: Path
    worktree: Path
    arguments: Sequence[str]
    """The agent's `client_arguments`."""
    sandboxed: bool
    session: str | None

    def sets(self, *options: str) -> bool:
        """Return whether the agent's own arguments hold one of these options."""
        return any(argument.partition("=")[0] in options for argument in self.arguments)


class ToolUse(NamedTuple):
    name: str
    subject: str = ""

    @classmethod
    def of(cls, name: str, arguments: Event | None) -> "ToolUse":
        given = arguments or {}
        subject = next((str(given[key]) for key in _SUBJECT_ARGUMENTS if given.get(key)), "")
        return cls(name.removeprefix("mcp__teamgraph__").removeprefix("mcp_teamgraph_"), subject)


@dataclass
class TurnState:
    """What a client's events have told of its turn so far."""

    earlier_tokens: Tokens = field(default_factory=Tokens)
    """The conversation's total before this turn."""
    session: str | None = None
    tokens: Tokens | None = None
    """The conversation's total, once the client has stated it."""
    tools: dict[str, ToolUse] = field(default_factory=dict)
    """Every call of a tool, by id and in order."""
    running: set[str] = field(default_factory=set)
    last_words: str = ""
    error: str = ""
    needs_login: bool = False
    denied: list[str] = field(default_factory=list)
    """The tools that the client's own permissions refused."""

    def start_tool(self, id: str, use: ToolUse) -> None:
        self.tools[id] = use
        self.running.add(id)


class HeadlessClient(ABC):
    lost_session: str
    """What the client says when it cannot find the conversation to resume."""
    login_advice: str
    hook_advice: str
    permission_advice: str

    @abstractmethod
    def command(self, invocation: Invocation) -> list[str]:
        """Return the command line. In the sandbox it allows edits and commands, and outside it grants nothing."""

    @abstractmethod
    def read(self, event: Event, state: TurnState) -> bool:
        """Add an event to the state, and return whether it shows progress. A notice of a retry does not."""

    def literal(self, prompt: str) -> str:
        """Return the prompt, escaped where the client would attach a file that it mentions, unseen by the guard."""
        return prompt

    def lacks_login(self, status: int, errors: str) -> bool:
        """Return whether a client that ended so has no working login or key, where no event said so."""
        return False

    def refused_folder(self, status: int) -> bool:
        """Return whether a client that ended so would not work in a folder that it does not trust."""
        return False

    def read_line(self, line: bytes, state: TurnState) -> bool:
        """Read a line of output as `read` does. Clients also print warnings there, and events of newer shapes."""
        try:
            return self.read(json.loads(line), state)
        except (ValueError, LookupError, TypeError, AttributeError):
            return False
