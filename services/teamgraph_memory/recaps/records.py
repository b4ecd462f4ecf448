"""What is stored of a session's work on one branch, and how its turns and activity add to that."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Self

from teamgraph_core.excerpts import one_line, shortened
from teamgraph_core.indexing.skipping import reason_by_path
from teamgraph_core.shell.test_runs import last_test_command, reports_test_status
from teamgraph_memory.persistence.ids import digest
from teamgraph_memory.recaps.prompts import PromptKind, kind_of
from teamgraph_memory.recaps.remaining import MAX_ITEMS, last_words, remaining_work
from teamgraph_memory.store.port import Node

RECAP = "Recap"
USUAL_BRANCH = "main"
"""Stands for the tracked branch until the first index has named it."""

_MAX_FILES = 200
_MAX_PROMPT_CHARS = 300
_MAX_COMMAND_CHARS = 90


@dataclass
class Record:
    """The fields are stored names. Times are in seconds since 1970."""

    session: str
    lane: str
    branch: str
    person: str = ""
    author: str = ""
    checkout: str = ""
    active: float = 0
    ended: bool = False
    goal: str = ""
    last_request: str = ""
    continues: bool = False
    """Whether it began with "continue", so that its goal is that of the session before."""
    in_aside: bool = False
    """Whether the latest prompt asked for no work, so that its answer does not replace `remaining`."""
    answered: bool = False
    """Whether the latest prompt has its answer, and no work has been done since."""
    remaining: list[str] = field(default_factory=list)
    last_words: str = ""
    """How the latest reply about the work ended."""
    files: list[str] = field(default_factory=list)
    edited_at: float = 0
    test_command: str = ""
    exit_code: int | None = None
    tested_at: float = 0

    @classmethod
    def of(cls, node: Node) -> Self:
        return cls(**{each.name: node.props[each.name] for each in fields(cls) if each.name in node.props})

    def node(self, project: str) -> Node:
        return Node(f"recap:{digest(repr((project, self.lane, self.session, self.branch)))[:20]}", RECAP, asdict(self))

    @property
    def is_unfinished(self) -> bool:
        return bool(self.remaining or self.exit_code)

    def add_prompt(self, prompt: str) -> None:
        kind, text = kind_of(prompt), shortened(one_line(prompt), _MAX_PROMPT_CHARS)
        self.in_aside = kind in (PromptKind.ASIDE, PromptKind.QUESTION, PromptKind.LOOK_BACK)
        self.answered = False
        if not self.in_aside:
            self.last_words = ""  # If no answer follows, the older one must not pass for it.
        if kind is PromptKind.GO_ON and not self.goal:
            self.continues = True
        elif kind in (PromptKind.REQUEST, PromptKind.QUESTION) and not (self.goal or self.continues):
            self.goal = text
        elif kind is PromptKind.REQUEST and text != self.goal:
            self.last_request = text

    def add_reply(self, reply: str) -> None:
        """Add a reply with which the agent stopped."""
        found = remaining_work(reply)
        if self.answered:
            # A notification or mail set it off, so its silence about the work does not mean that the work is done.
            self.remaining = list(dict.fromkeys([*self.remaining, *found]))[:MAX_ITEMS]
        elif not (self.in_aside and self.remaining):
            self.remaining = found
        if not (self.in_aside and self.last_words):
            self.last_words = last_words(reply)
        self.answered = True

    def add_turn_files(self, paths: Sequence[str]) -> None:
        """Add the edits that a turn lists. Those in activity arrive late, so they tell nothing of the next reply."""
        if paths:
            self.add_files(paths)
            self.in_aside = self.answered = False

    def add_files(self, paths: Sequence[str]) -> None:
        if wanted := [path for path in reversed(paths) if not reason_by_path(path, [])]:
            self.files = list(dict.fromkeys([*wanted, *self.files]))[:_MAX_FILES]

    def add_command(self, line: str, exit_code: int | None, time: float) -> None:
        if time < self.tested_at or not (words := last_test_command(line)):
            return
        is_short = len(line) <= _MAX_COMMAND_CHARS and "\n" not in line.strip()
        self.test_command = line.strip() if is_short else f"… {shortened(shlex.join(words), _MAX_COMMAND_CHARS)}"
        self.exit_code = exit_code if reports_test_status(line) else None
        self.tested_at = time
