"""Reads `Addresses:` trailers, in which a change says how it keeps to a gate that nothing checks."""

import re
from collections import defaultdict

from teamgraph_contracts.operations.enforcement import EnforcedRule
from teamgraph_core.excerpts import one_line
from teamgraph_core.paths import nfc

TRAILER = "Addresses"
_MAX_REASON_CHARS = 1000
_TRAILER = re.compile(
    rf"^[ \t*_>-]{{0,8}}{TRAILER}[*_]{{0,2}}:[*_` \t]*([\w.-]+)[`:,–— \t-]*(.*(?:\n[ \t]+\S.*)*)", re.I | re.M
)
# A pull request's template may show the trailer in a comment.
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_FILLER = re.compile(
    r"[a-z]|\d+|x+|na|none|nil|null|nothing|no|nope|not|yes|yep|true|ok|okay|fine|good|lgtm|ack|todo|tbd|tba|fixme|wip"
    r"|done|fixed|addressed|handled|checked|verified|followed|complies|compliant|skip|skipped|ignore|ignored|later"
    r"|applicable|apply|applies|relevant|irrelevant|needed|reason|rule|see|above|below|here"
    r"|it|this|that|the|is|was|does|doesn|all|already|to|do"
)


class Trailers:
    """The trailers in a change's commit messages and its pull request's text."""

    def __init__(self, text: str) -> None:
        self._reasons: defaultdict[str, list[str]] = defaultdict(list)
        visible = _COMMENT.sub("", re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")))
        for rule, reason in _TRAILER.findall(visible):
            self._reasons[rule.rstrip(".").casefold()].append(one_line(reason)[:_MAX_REASON_CHARS])

    def lines(self) -> list[str]:
        """Return each trailer as one plain line."""
        return [f"{TRAILER}: {rule} {reason}".strip() for rule, reasons in self._reasons.items() for reason in reasons]

    def mention(self, rule: EnforcedRule) -> bool:
        return bool(self._given(rule))

    def reason(self, rule: EnforcedRule) -> str:
        """Return the last reason that says something, or an empty string. The rule's own title says nothing."""
        empty = ([], *map(_content_words, (rule.title, rule.name, rule.id)))
        return next((reason for reason in reversed(self._given(rule)) if _content_words(reason) not in empty), "")

    def _given(self, rule: EnforcedRule) -> list[str]:
        return [reason for key in (rule.id, rule.name) if key for reason in self._reasons[key.casefold()]]


def _content_words(text: str) -> list[str]:
    return [word for word in re.findall(r"[^\W_]+", nfc(text).casefold()) if not _FILLER.fullmatch(word)]
