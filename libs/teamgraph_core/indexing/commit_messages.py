"""What a commit's message says: its prose, the pull request and issues that it names, and whether it is noise."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from teamgraph_core.redaction import redact

Noise = Literal["", "bot", "bump", "reformat", "merge"]

_MAX_ISSUES = 10
_MASS_FILES = 10
"""From this many files, a subject that speaks of formatting is taken for a mass reformat."""
_MAX_BUMP_FILES = 30

_TRAILER = re.compile(r"^(?:[a-z-]+-by|cc|change-id|git-svn-id):.*\n?", re.IGNORECASE | re.MULTILINE)
# Neither `logo@2x.png` nor a login such as `git@example.com:shop.git` is an address.
_ADDRESS = re.compile(
    r"(?: ?<|(?<![\w.+-]))[\w.+\[\]-]{1,80}@(?!\d+x\.)(?:[\w-]{1,63}\.){1,8}[a-zA-Z]{2,24}\b(?![.:]?[\w/])>?"
)
_UNPRINTABLE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
"""Terminal colours, control characters, and marks that reverse the direction of text."""
_WRAPPED_SUBJECT = re.compile(r"\A(.{40,}[^.\n])\n(?=[a-z].*(?:\n\n|\Z))")
_CONFLICTS = re.compile(r"^(?:# ?)?Conflicts:\n(?:#?[ \t]+.*\n?)*", re.MULTILINE)

_PULL_REQUEST_IN_SUBJECT = re.compile(
    r"^(?:Merge pull request #|Merged? PR #?|Auto merge of #|Rollup merge of #|Merge #|Pull request #)(\d{1,9})\b"
    r"|\((?:pull request )?[#!](\d{1,9})\)\.?$"
)
_PULL_REQUEST_IN_BODY = re.compile(r"^(?:See merge request \S*!|PR-URL: \S+/pull/)(\d{1,9})\b.*$", re.MULTILINE)
_ISSUE = re.compile(
    r"(?:(?<![\w&/#])#|\b(?:GH|gh)-|/issues/)([1-9]\d{0,6})\b|\b([A-Z][A-Z0-9]{1,9}-[1-9]\d{0,6})\b(?![.-]\d)"
)
_STANDARDS = frozenset({"UTF", "SHA", "ISO", "RFC", "PEP", "AES", "CRC", "IEEE", "UCS", "BSD", "GPL", "ECMA", "RSA"})
_GENERATED_MERGE_SUBJECT = re.compile(r"(?:Merged?|Auto merge|Rollup merge)\b")
_UNDONE_COMMIT = re.compile(r"\b[Rr]everts\s+commit\s+([0-9a-f]{7,64})\b")
_UNDONE_TITLE = re.compile(r'Revert:? "(.+)"')

_BOT = re.compile(
    r"\[bot\]|(?:^|[ _-])(?:ro)?bot$|^(?:dependabot|renovate|greenkeeper|github[ -]actions?|weblate|transifex)\b",
    re.IGNORECASE,
)
# These sign as bots, but their commits are ordinary work.
_CODING_AGENT = re.compile(r"claude|codex|copilot|cursor|devin|gemini|jules", re.IGNORECASE)
_TYPE = r"(?:\[[^\]]{1,30}\] ?|[\w ()/-]{1,30}!?: )?"
_VERSION = r"v?\d+\.\d+[\w.+-]*"
_QUANTITY = r"(?:timeout|deadline|duration|period|interval|delay|limit|size|threshold|count|retries|attempts|priority)"
_BUMP = re.compile(
    rf"{_TYPE}(?:bump(?:ed|ing|s)?\b(?!.*[ _]{_QUANTITY}s?(?: |$)).*"
    rf"|(?:(?:prepar(?:e|ing)|start|releas(?:e|ed|ing)|publish|version|for|[\w-]+(?= v\d)) )*{_VERSION}(?: release)?"
    rf"|(?:update|upgrade)d? (?:dependency )?\S+ (?:from \S+ )?to (?:version )?{_VERSION}"
    r"|(?:update|upgrade)d? (?:all |dev |the )?(?:dependencies|deps|requirements|lock ?files?|version(?: number)?)"
    r"|release|version bump|pre-commit autoupdate)\.?(?: \(#\d+\))?",
    re.IGNORECASE,
)
_FORMATTER = r"(?:black|prettier|gofmt|go fmt|gofumpt|rustfmt|cargo fmt|clang-format|isort|ruff format|yapf|autopep8)"
_ONLY_FORMATTING = re.compile(
    rf"{_TYPE}(?:(?:run|ran|apply|applied|fix|fixed) )?(?:{_FORMATTER}|fmt|(?:re-?)?format(?:ted|ting)?|whitespace)"
    rf"(?: (?:the )?(?:code|files|everything))?(?: (?:with|using) {_FORMATTER})?\.?(?: \(#\d+\))?",
    re.IGNORECASE,
)
_FORMATTING = re.compile(
    rf"^style\b|\b(?:{_FORMATTER}|re-?format(?:ted|ting)?|re-?indent|pep-?8|code (?:style|formatting)"
    r"|trailing whitespace|line endings|format (?:the |all )?(?:code|files))\b",
    re.IGNORECASE,
)


class Message(NamedTuple):
    subject: str
    body: str

    @property
    def text(self) -> str:
        return f"{self.subject}\n\n{self.body}".strip()


def parse_message(raw: str) -> Message:
    """Split a message, and leave out its sign-offs, e-mail addresses and list of conflicts."""
    text = _UNPRINTABLE.sub("", re.sub(r"\r\n?", "\n", raw)).strip()
    subject, _, body = text.partition("\n")
    text = f"{subject}\n{_CONFLICTS.sub('', _TRAILER.sub('', body))}".strip()
    subject, _, body = without_addresses(_WRAPPED_SUBJECT.sub(r"\1 ", text)).partition("\n")
    return Message(subject.strip(), body.strip())


def without_addresses(text: str) -> str:
    # Secrets go first. The end of `user:password@host` looks like an address, and what is left like no secret.
    return _ADDRESS.sub("", redact(text)) if "@" in text else text


def without_paths(text: str, paths: Iterable[str]) -> str:
    """Return a message without the paths of files that its reader must not learn of."""
    for path in sorted((path for path in paths if path in text), key=len, reverse=True):
        text = re.sub(rf"(?<![\w-])(?<!\w/){re.escape(path)}(?!\.?\w)", "[hidden path]", text)
    return text


def author_name(author: str) -> str:
    """Return an author's name. Of a name that is an address, the part before the @ is kept."""
    author = _UNPRINTABLE.sub("", author)
    return without_addresses(author).strip() or author.partition("@")[0]


def pull_request_of(message: Message) -> int:
    """Return the number of the pull or merge request that a commit says it is, or 0."""
    found = _PULL_REQUEST_IN_SUBJECT.search(message.subject) or _PULL_REQUEST_IN_BODY.search(message.body)
    return int(found[found.lastindex or 0]) if found else 0


def issues_of(message: Message) -> list[str]:
    """Return the issues that a message names, as `#7` or `SHOP-7`."""
    named = dict.fromkeys(f"#{number}" if number else key for number, key in _ISSUE.findall(message.text))
    named.pop(f"#{pull_request_of(message)}", None)
    return [issue for issue in named if issue.partition("-")[0] not in _STANDARDS][:_MAX_ISSUES]


def merge_description(message: Message) -> list[str]:
    """Return the lines of a merge's message that a person wrote. The first is the pull request's title."""
    if not _GENERATED_MERGE_SUBJECT.match(message.subject):
        return [line for line in message.text.splitlines() if line.strip()]
    lines = _PULL_REQUEST_IN_BODY.sub("", message.body).splitlines()
    # `git merge --log` lists the merged subjects, each indented under a line with an asterisk.
    is_shortlog = bool(lines) and lines[0].startswith("* ") and lines[0].endswith(":")
    return [] if is_shortlog else [line for line in lines if line.strip()]


def is_explaining_merge(message: Message) -> bool:
    """Return whether a merge's message says more than a title."""
    return len(merge_description(message)) > 1


def undone_commit(message: Message) -> str:
    """Return the hash, perhaps shortened, of the commit that a message says it reverts."""
    found = _UNDONE_COMMIT.search(message.text)
    return found[1] if found else ""


def undone_title(subject: str) -> str:
    """Return the subject that a revert's own subject quotes."""
    found = _UNDONE_TITLE.match(subject)
    return found[1] if found else ""


def noise_of(message: Message, author: str, files: int, *, is_merge: bool) -> Noise:
    """Return why a commit would only be in the way. A revert never is, nor a bump whose message gives a reason."""
    if is_merge:
        return "" if is_explaining_merge(message) else "merge"
    subject = message.subject[:200]
    if undone_commit(message) or undone_title(subject):
        return ""
    if _BOT.search(author) and not _CODING_AGENT.search(author):
        return "bot"
    if _ONLY_FORMATTING.fullmatch(subject) or (files >= _MASS_FILES and _FORMATTING.search(subject)):
        return "reformat"
    return "bump" if files <= _MAX_BUMP_FILES and _BUMP.fullmatch(subject) and not _gives_reason(message) else ""


def _gives_reason(message: Message) -> bool:
    """Return whether a message has a sentence of its own, which a list of changes or a link is not."""
    prose = [line for line in message.body.splitlines() if line[:1].isalpha() and not line.startswith("Bumps ")]
    return sum(word.isalpha() for line in prose for word in line.split()) >= 5
