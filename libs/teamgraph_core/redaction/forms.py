"""Secrets that are known by their own form, or by their place in a command, a statement or a header."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from teamgraph_core.redaction.values import ARGUMENT, QUOTED, is_literal, is_random, looks_like_password


class _Rule(NamedTuple):
    hints: str
    """Separated by `|`. The rule runs only on text that holds one of these in lower case: most holds none."""
    pattern: str
    """Its group `secret` is replaced."""
    is_secret: Callable[[str], bool] = is_literal
    within: str = ""
    """A pattern for the spans of text to search. Without one, they are the lines that hold a hint."""


def _always(value: str) -> bool:
    return True


def _is_argument(value: str) -> bool:
    """Return False for a port, and for the way that a manual names an argument."""
    is_other = re.fullmatch(r"\d{1,5}(?::\d+)*|[A-Z_]+|flag|option|argument|and|the|for|with|to|is|or|rint|ort", value)
    return len(value) >= 3 and is_literal(value) and not is_other


def _is_password_like(value: str) -> bool:
    return is_literal(value) and looks_like_password(value)


def _is_cookie(value: str) -> bool:
    return is_literal(value) and (is_random(value) or looks_like_password(value))


def _prefixed(hints: str, pattern: str) -> _Rule:
    # A token may follow an escape such as `\n` in JSON, or `%3D` in a URL.
    start = r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt])|(?<=%[0-9A-F]{2})|(?<=[_-])(?!sk-|eyJ))"
    return _Rule(hints, rf"{start}(?P<secret>{pattern})", _always)


def _command(programs: str, before: str, value: str = ARGUMENT) -> _Rule:
    """Match what follows `before` in a command line of those programs, which may go on over several lines."""
    line = rf"""(?<![\w-])(?:{programs})(?:\\\r?\n|"[^"\n]{{0,500}}"|'[^'\n]{{0,500}}'|[^\n|;&])*+"""
    return _Rule(programs.lower(), before + value, _is_argument, line)


def _flag(letters: str) -> str:
    return rf"""(?<=[\s"'])-[{letters}](?:["'], ?|[ =])?"""


_ANY_TEXT = r"(?s).+"
_WORD = r"[^\s-]\S{0,200} "
_OPTIONS = r"(?:-\S{1,40} ){0,5}"
_AFTER_USER = r"""["']?[\w.@\\-]{0,100}[:%](?P<secret>[^\s"'`]{4,500})"""

_TOKENS = (
    _Rule(
        "private key",
        r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?P<secret>(?:[A-Za-z0-9+/=\s\\\"',:>#.]|-(?!----)){20,}?(?=-----END)|(?:(?:\s|\\n)+[A-Za-z0-9+/=]{20,})+)",
        _always,
        _ANY_TEXT,
    ),
    _prefixed("tg_", r"tg_[A-Za-z0-9]{40,}"),
    _prefixed("ghp_|gho_|ghu_|ghs_|ghr_|github_pat_", r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}"),
    _prefixed("glpat-|gldt-|glrt-", r"gl(?:pat|dt|rt)-[\w-]{16,}"),
    _prefixed("sk-", r"sk-(?:ant-|proj-)[\w-]{16,}|sk-(?=[\w-]{0,60}\d)[\w-]{20,}"),
    _prefixed("k_live_|k_test_|whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    _prefixed("akia|asia", r"A[KS]IA[A-Z0-9]{16}\b"),
    _prefixed("aiza|ya29.|gocspx-", r"AIza[\w-]{30,}|(?:ya29\.|GOCSPX-)[\w-]{20,}"),
    _prefixed("xox|xapp-", r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}"),
    _prefixed("hf_|npm_|pypi-|dop_v1_", r"(?:hf|npm|dop_v1)_[A-Za-z0-9]{30,}|pypi-Ag[\w-]{30,}"),
    _prefixed("gsk_|shpat_|lin_api_|xai-|hvs.", r"(?:gsk_|shpat_|lin_api_|xai-|hvs\.)[A-Za-z0-9]{24}[\w-]*"),
    _prefixed("age-secret-key-|dckr_pat_", r"(?:AGE-SECRET-KEY-|dckr_pat_)[\w-]{24,}"),
    _prefixed("pa-|al-", r"(?<![_-])(?:pa|al)-(?=[\w-]{0,60}[A-Z])[\w-]{40,}"),
    _prefixed("sg.", r"SG\.[\w-]{20,24}\.[\w-]{30,}"),
    _prefixed("eyj", r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}"),
)

_URLS_AND_HEADERS = (
    _Rule("hooks.slack.com", r"hooks\.slack\.com/services/(?P<secret>[\w/]{20,})", _always),
    _Rule("/api/webhooks/", r"/api/webhooks/\d{10,25}/(?P<secret>[\w-]{30,})", _always),
    _Rule("/bot", r"/bot\d{6,12}:(?P<secret>[\w-]{30,})", _always),
    _Rule("://", r"://[^\s:/@\"']{0,100}:(?P<secret>[^\s/\"']{1,300})@(?=[\w\[])"),
    _Rule("://", r"://(?P<secret>[\w-]{20,300})@(?=\w)", _always),
    _Rule("@tcp(", r":(?P<secret>[^\s:\"']{4,200})@tcp\("),
    _Rule("sig=|signature=", r"(?:[?&;]sig|[?&-][Ss]ignature)=(?P<secret>[\w%+/=-]{20,})", is_random),
    _Rule("bearer ", r"(?i:bearer) +(?P<secret>(?=[\w.~+/-]{0,60}\d)[\w.~+/-]{16,}=*)", _always),
    _Rule(
        "authorization",
        r"(?i:authorization\\?[\"']?\]? ?[:=,]? ?\\?[\"']?(?:basic|bearer|token|api-?key|bot|ssws|negotiate|ntlm)) +"
        r"(?P<secret>[\w.~+/-]{8,}=*)",
        lambda value: is_literal(value) and (len(value) >= 16 or _is_cookie(value) or value.endswith("=")),
    ),
    _Rule(
        "cookie|curl ",
        r"""(?<![\w-])(?!(?i:path|domain|expires|max-age|samesite)=)[\w.-]{1,100}="?(?P<secret>[^\s;,"'`\\]{8,})""",
        _is_cookie,
        r"""(?:(?i:cookies?)\\?["']?\]? ?[:=,] ?|--cookie | -b )\\?["'`]?[\w.-]{1,100}=(?:="|"(?=;)|[^\n"'`])*+""",
    ),
)

_COMMANDS = (
    _command("mysql|mariadb|7z|unrar", r"""(?<=[\s"'])-p(?![,.)])"""),
    _command("mysqladmin", " password "),
    _Rule("sshpass", rf"sshpass[\"',]{{0,2}} {_OPTIONS}[\"']?{_flag('p')}{ARGUMENT}", _is_argument),
    _command("login ", r"(?<= )-p[ =]"),
    _command("mongo|cqlsh|cypher-shell|rabbitmqadmin|useradd", r" -p "),
    _command("redis-cli|valkey-cli", rf"(?:{_flag('a')}| (?i:auth) )"),
    _command("sqlcmd|osql|isql|bcp |mosquitto_|ipmitool|unzip |zip ", _flag("P")),
    _command("ldap|security add-", " -w "),
    _command("ssh-keygen", " -[NP] "),
    _command("openssl", r"(?: -[kK] | pass:)"),
    _command("curl|smbclient|rpcclient", r" (?:-[uU] ?|--(?:proxy-)?user[ =])", _AFTER_USER),
    _command("http |https ", r"(?<= )(?:-a|--auth)[ =]", _AFTER_USER),
    _command("sqlplus|expdp|impdp", r" \w{1,60}/", r"(?P<secret>[^\s@/]{4,100})"),
    _command("gh secret set|az keyvault secret set", r" (?:-b|--body|--value)[ =]"),
    _Rule("htpasswd", rf"htpasswd -(?=\w{{0,5}}b)(?:\w{{0,5}}n\w{{0,5}} |\w{{1,6}} {_WORD}){_WORD}{ARGUMENT}"),
    _Rule("rabbitmqctl|wpa_passphrase", rf"(?:ctl (?:add_user|change_password)|wpa_passphrase) {_WORD}{ARGUMENT}"),
    _Rule("vault |net user", rf"(?:vault (?:login|operator unseal) |net user {_WORD}){ARGUMENT}", _is_password_like),
    _Rule("convertto-securestring", rf"(?i:ConvertTo-SecureString (?:-String )?){QUOTED}"),
    _Rule(
        "-stdin|sudo -s|--with-token|secret ",
        rf"(?:echo|printf) (?:-n |'%s' )?{ARGUMENT}(?:(?P=quote))? ?\| ?"
        r"(?:sudo -S|[^\n|]{0,200}(?:-stdin|--with-token|secret (?:set|create|put)))",
    ),
    _Rule("chpasswd", rf"(?:echo|printf) {_AFTER_USER}[\"']? ?\| ?(?:sudo )?chpasswd"),
)

_STATEMENTS_AND_FILES = (
    _Rule("identified ", rf"(?i:identified (?:with \w{{1,40}} )?(?:by|as) (?:password )?)(?=\\?['\"]){ARGUMENT}"),
    _Rule("identified by ", r"(?i:user \S{1,100} identified by )(?P<secret>[\w#$!@]{4,})"),
    _Rule("set password for", rf"(?i:set password for \S{{1,200}} ?= ?(?:password\()?){QUOTED}"),
    _Rule(
        "auth|login(|credential",
        rf"""(?:[Aa]uth ?[=:]? ?|\blogin|Credentials?)[(\[]["'][^"'\n]{{1,100}}["'], ?{QUOTED}""",
        _is_password_like,
    ),
    # A `value` field before its `name` field.
    _Rule(
        "passw|secret|token|_key|apikey",
        r"""value"? ?[:=] ?["']?(?P<secret>[^\s"',]{6,500}+)["']?[ ,]{0,20}+(?:\r?\n {1,40})?"?(?:name|key)"? ?[:=] ?"""
        r"""["']?[\w.-]{0,60}(?i:password|secret|token|_key|apikey)\b""",
        _is_password_like,
        _ANY_TEXT,
    ),
    # .netrc
    _Rule(
        "machine |default login",
        rf"(?:machine\s++\S{{1,200}}|default(?= login))\s++(?:(?:login|account|port)\s++\S{{1,200}}\s++){{0,3}}"
        rf"password[ \t]++{ARGUMENT}(?=[\"']?(?:[ \t]*+(?:[\r\n>]|\\n|$)|\s++(?:login|account|machine) ))",
        within=_ANY_TEXT,
    ),
    # .pgpass
    _Rule(
        ":543|:6432:|:*:",
        r"""(?<![^\s"'])[\w.*-]{1,200}:(?:543\d|6432|\*):[\w*-]{1,100}:[\w.@*-]{1,100}:(?P<secret>[^\s"']{3,200})""",
    ),
    _Rule(
        ":",
        r"(?P<secret>[^\s:]{6,200})$",
        _is_password_like,
        r"(?m)^[\w.-]{1,200}+:\d{4,5}:[A-Za-z_*][\w-]{0,100}:[A-Za-z_][\w.@-]{0,100}:\S{6,200}(?=\r?$)",
    ),
)


def find_by_pattern(text: str, lowered: str) -> Iterator[tuple[int, int]]:
    """Yield where each secret starts and ends."""
    for rule in (*_TOKENS, *_URLS_AND_HEADERS, *_COMMANDS, *_STATEMENTS_AND_FILES):
        if hints := [hint for hint in rule.hints.split("|") if hint in lowered]:
            if rule.within:
                spans = [match.span() for match in re.finditer(rule.within, text, re.ASCII)]
            else:
                spans = _lines_containing(hints, lowered)
            for span in spans:
                matches = re.compile(rule.pattern, re.ASCII).finditer(text, *span)
                yield from (match.span("secret") for match in matches if rule.is_secret(match["secret"]))


def _lines_containing(hints: list[str], lowered: str) -> list[tuple[int, int]]:
    lines = set()
    for hint in hints:
        end = 0
        while (found := lowered.find(hint, end)) >= 0:
            end = lowered.find("\n", found) + 1 or len(lowered)
            lines.add((lowered.rfind("\n", 0, found) + 1, end))
    return sorted(lines)
