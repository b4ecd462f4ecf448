"""Recognises the turns that a resumed or forked session repeats from another."""

from collections.abc import Collection

from teamgraph_cli.sessions.formats.transcript_format import Header
from teamgraph_hook.capture.transcripts import fingerprint
from teamgraph_hook.events import Turn


class Copies:
    def __init__(self, headers: Collection[Header]) -> None:
        self._seen: set[tuple[str, str | None]] = set()
        self._words: dict[str, set[str]] = {header.copied_from: set() for header in headers if header.copied_from}
        """What was said in each session that was copied under other ids."""
        self._diverged: set[str] = set()

    def add(self, header: Header, turn: Turn) -> bool:
        """Take note of a session's next turn, and return whether it is a copy."""
        key, words = (fingerprint(turn), turn.time), fingerprint(turn._replace(id=""))
        if words not in self._words.get(header.copied_from, ()):
            self._diverged.add(header.session)
        if header.session in self._words:
            self._words[header.session].add(words)
        is_copy = key in self._seen or header.session not in self._diverged
        self._seen.add(key)
        return is_copy
