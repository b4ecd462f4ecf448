"""Removes secrets from text, and keeps everything around them, line numbers included."""

import re
from collections.abc import Callable

from teamgraph_core.lean import Any, NamedTuple

REDACTED = "[REDACTED]"
_SHORTEST_SECRET = 8


class _Rule(NamedTuple):
    hints: tuple[str, ...]
    """The pattern runs only on the lines that hold one of these in lower case: most hold none."""
    pattern: str
    """Its group `secret` is replaced. Every repeat is bounded or cannot be re-entered, so matching stays linear."""
    is_secret: Callable[[re.Match[str]], bool] = lambda _: True
    spans_lines: bool = False
    """Whether the secret may lie on another line than the hint."""


def _prefixed(hints: str, pattern: str) -> _Rule:
    # A token may follow an escape such as `\n` in JSON, or `%3D` in a URL.
    start = r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[_-])(?!sk-|eyJ))"
    return _Rule(tuple(hints.split()), rf"{start}(?P<secret>{pattern})")


def _is_literal(match: re.Match[str]) -> bool:
    """False for a placeholder, or a reference to where the secret is kept."""
    value = match["secret"]
    return not value.startswith(("$", "<", "{", "%(", "%s", "***", REDACTED[:-1])) and "${" not in value


def _is_assigned_secret(match: re.Match[str]) -> bool:
    """Tells `password = "hunter2x"` from `password = settings.password` and `token_url = "/login"`."""
    value, name = match["secret"], match["name"].lower()
    if not _is_literal(match) or value.startswith(("/", "./", "~/", "http://", "https://")):
        return False
    has_digit = any(character.isdigit() for character in value)
    is_password = "pass" in name or "pwd" in name
    if match["quote"]:
        names_itself = re.search(r"(?i)pass(?:word|wd)|secret|token|key", value) and not has_digit
        return not names_itself and (is_password or (len(value) >= 8 and has_digit) or len(value) >= 20)
    is_code = match["call"] or re.fullmatch(r"[A-Za-z_]\w*(?:(?:\.|->|::)[A-Za-z_]\w*)+[.?]?", value)
    if is_code or not any(character.isalpha() for character in value):
        return False
    is_environment = match["name"].isupper() and match["sign"] == "="
    return is_environment or (has_digit and len(value) >= (7 if is_password else 12))


_SECRET_NAMES = r"pass(?:word|wd|phrase)|_pass|_pwd|secret|token|(?:api|access|secret|private|auth|account)[_-]?key"

_RULES = (
    _Rule(
        ("private key",),
        r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?P<secret>(?:[A-Za-z0-9+/=\s\\\"',:>#.]|-(?!----)){20,}?(?=-----END)|(?:(?:\s|\\n)+[A-Za-z0-9+/=]{20,})+)",
        spans_lines=True,
    ),
    _prefixed("tg_", r"tg_[A-Za-z0-9]{40,}"),
    _prefixed("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}"),
    _prefixed("glpat- gldt- glrt-", r"gl(?:pat|dt|rt)-[\w-]{16,}"),
    _prefixed("sk-", r"sk-(?:ant-|proj-)[\w-]{16,}|sk-(?=[\w-]{0,60}\d)[\w-]{20,}"),
    _prefixed("k_live_ k_test_ whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    _prefixed("akia asia", r"A[KS]IA[A-Z0-9]{16}\b"),
    _prefixed("aiza ya29.", r"AIza[\w-]{30,}|ya29\.[\w-]{20,}"),
    _prefixed("xox xapp-", r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}"),
    _prefixed("hf_ npm_ pypi- dop_v1_", r"(?:hf|npm|dop_v1)_[A-Za-z0-9]{30,}|pypi-Ag[\w-]{30,}"),
    _prefixed("pa- al-", r"(?<![_-])(?:pa|al)-(?=[\w-]{0,60}[A-Z])[\w-]{40,}"),
    _prefixed("sg.", r"SG\.[\w-]{20,24}\.[\w-]{30,}"),
    _prefixed("eyj", r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}"),
    _Rule(("hooks.slack.com",), r"hooks\.slack\.com/services/(?P<secret>[\w/]{20,})"),
    _Rule(("://",), r"://[^\s:/@\"']{0,100}:(?P<secret>[^\s/\"']{1,300})@(?=[\w\[])", _is_literal),
    _Rule(("://",), r"://(?P<secret>[\w-]{20,300})@(?=\w)"),
    _Rule(("bearer ",), r"(?i:bearer) +(?P<secret>(?=[\w.~+/-]{0,60}\d)[\w.~+/-]{16,}=*)"),
    _Rule(
        ("authorization",),
        r"(?i:authorization[\"']?[:=] ?[\"']?(?:basic|bearer|token)) +(?P<secret>[\w.~+/-]{12,}=*)",
    ),
    _Rule(
        ("--pass", "--token", "--secret", "--api-key"),
        r"--(?:password|passwd|token|secret|api-key) [\"']?(?P<secret>(?=[^\s\"']{0,60}\d)[^\s\"']{7,})",
        _is_literal,
    ),
    _Rule(("curl ",), r" (?:-u|--user) [\"']?[\w.@-]{1,100}:(?P<secret>[^\s\"']{4,})", _is_literal, spans_lines=True),
    _Rule(
        ("pass", "_pwd", "secret", "token", "key"),
        rf"(?P<name>(?i:{_SECRET_NAMES}))\\?[\"']?(?P<sign>[ \t]{{0,20}}(?::=|=>|[:=])[ \t]{{0,20}}| is )"
        r"(?P<quote>\\?[\"'`])?(?P<secret>(?(quote)[^\s\"'`\\]|[^\s\"'`\\,;&(){}\[\]<>]){6,500}+)(?P<call>[(\[<])?",
        _is_assigned_secret,
    ),
)


def redact(text: str) -> str:
    """Replace well-known token formats, private keys, credentials in URLs and literal values of secret names."""
    if len(text) < _SHORTEST_SECRET:
        return text
    lowered = _lowered(text)
    for rule in _RULES:
        if hints := [hint for hint in rule.hints if hint in lowered]:
            spans = [(0, len(text))] if rule.spans_lines else _lines_holding(hints, lowered)
            pattern = re.compile(rule.pattern, re.ASCII)
            if secrets := [match for span in spans for match in pattern.finditer(text, *span) if rule.is_secret(match)]:
                text = _masked(text, secrets)
                lowered = _lowered(text)
    return text


def redact_values(value: Any) -> Any:
    """Redact every string in JSON-like data."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, list):
        return [redact_values(item) for item in value]
    if isinstance(value, dict):
        return {key: redact_values(item) for key, item in value.items()}
    return value


def _lowered(text: str) -> str:
    """With every character in its place, which `str.lower` alone does not keep."""
    return text.encode("ascii", errors="replace").decode().lower()


def _lines_holding(hints: list[str], lowered: str) -> list[tuple[int, int]]:
    lines = set()
    for hint in hints:
        end = 0
        while (found := lowered.find(hint, end)) >= 0:
            end = lowered.find("\n", found) + 1 or len(lowered)
            lines.add((lowered.rfind("\n", 0, found) + 1, end))
    return sorted(lines)


def _masked(text: str, secrets: list[re.Match[str]]) -> str:
    parts, end = [], 0
    for match in secrets:
        parts += [text[end : match.start("secret")], REDACTED, "\n" * match["secret"].count("\n")]
        end = match.end("secret")
    return "".join([*parts, text[end:]])
