"""Secrets that are known by the name that they are given, in code, configuration, a command or a sentence."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from teamgraph_core.redaction.values import (
    ARGUMENT,
    QUOTED,
    is_code_name,
    is_literal,
    is_random,
    looks_like_password,
    split_words,
)

_HINTS = ("pass", "pw", "psk", "secret", "token", "key", "auth", "credential", "salt", "_pat", "sess")
_NAME_ENDING = (
    r"(pass(?:word|wd|phrase|code)?|pwd?|psk|secret|token|key|auth(?:orization)?|credentials?|salt|_pat"
    r"|sess(?:ion_?)?id)"
    r"(?:[_.-]?(?:prod|production|dev|staging|test|live|base64|base|b64|hex|value|string|data|old|new|v?\d\d?)){0,2}"
    r"(?P<owner>_(?:(?!pass|pw|secret|token|key|auth)[a-z_]){2,30})?(?![a-z0-9_])"
)
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
_CONTEXT_CHARACTERS = 100
_SECRET_KEYS = r"(?:api|access|secret|private|auth|account|signing|encryption|master|license|shared|subscription) ?$"
_OTHER_KEYS = (
    r"\b(?:public|pub|publishable|primary|foreign|cache|sort|partition|idempotency|object|s 3|row|routing|storage"
    r"|host|site|gpg|project|issue|hot|mon|tur|by|com|first|second|render|page|next|continuation) ?$"
)
_ADJECTIVE_ENDING = r"(?:ed|ing|en|ble|ect|lid|ure|ong|ate|ent|ic|[a-z]{3}y|less|ive|own|below|above|where)$"
"""How the last word of "my password is expired" ends."""
_OPTIONS = r"(?: -\S+(?: [^\s-]\S*)?){0,3}"
_SET_COMMAND = rf"(?:\bconfig(?:ure)?{_OPTIONS} set{_OPTIONS}|\bset(?:x|env| -[gxU]+)|^ENV|#define) \S*$"

PASSWORD, TOKEN, KEY = "password", "token", "key"
"""The kinds of name: anything may be a password, a token is long, and most keys are no secret at all."""


class _Name(NamedTuple):
    text: str
    kind: str
    before: str
    """What precedes it on its line."""


def find_by_name(text: str, lowered: str) -> Iterator[tuple[int, int]]:
    """Yield where each secret starts and ends."""
    if not any(hint in lowered for hint in _HINTS):
        return
    for ending in re.finditer(_NAME_ENDING, lowered):
        if not (name := _parse_name(text, ending)):
            continue
        following = text[ending.end() : ending.end() + 1]
        for form in _FORMS:
            if following not in form.starts:
                continue
            match = re.compile(form.pattern, re.ASCII).match(text, ending.end())
            if match and is_literal(match["secret"]) and form.is_secret(name, match):
                yield match.span("secret")


def _parse_name(text: str, ending: re.Match[str]) -> _Name | None:
    line = text[max(0, ending.start() - _CONTEXT_CHARACTERS) : ending.start()].rpartition("\n")[2]
    before = line.rstrip(_NAME_CHARACTERS)
    stem, word = line[len(before) :], ending[1]
    # In a sentence, the word before is part of the name: "API key".
    qualifier = " ".join(split_words(stem or (line[-20:] if line.endswith(" ") else "")))
    if word in ("key", "pass", "token") and re.search(_OTHER_KEYS, qualifier):
        return None
    whole = stem + text[ending.start() : ending.end()]
    if owner := ending["owner"]:
        # API_KEY_OPENAI holds a key, but API_KEY_ID does not.
        is_metadata = re.search(r"_(?:id|hash|sha|digest|fingerprint|name|file|path|ur[il]|chars)$", owner)
        return _Name(whole, KEY, before) if whole.isupper() and not is_metadata else None
    if word.startswith(("pass", "pw", "psk")):
        kind = PASSWORD
    elif word in ("secret", "token") or (word == "key" and re.search(_SECRET_KEYS, qualifier)):
        kind = TOKEN
    else:
        kind = KEY
    return _Name(whole, kind, before)


def _is_label(name: _Name, value: str) -> bool:
    """Return whether the value names a field or a variable, or is a caption: `"new_password"`, `"Wrong password"`."""
    words = set(split_words(value))
    if is_random(value) or not words & {"password", "passwd", "pass", "pwd", "secret", "token", "key", "passphrase"}:
        return False
    return (" " in value or is_code_name(value)) and not words & {"my", "super", "top", "very"}


def _is_string_secret(name: _Name, match: re.Match[str]) -> bool:
    """Check a value that is certainly data, and not code."""
    value = match["secret"]
    if _is_label(name, value) or re.match(r"[\s,;:)+.]", value) or re.fullmatch(r"[A-Z]+(?:_[A-Z]+)+", value):
        return False
    is_human_chosen = name.kind == PASSWORD or "secret" in name.text.lower()
    if " " in value:
        is_sentence = re.search(r"^[A-Z][a-z]* \D*$|\b(?:is|be|the|an?|of|to|not|for|or|must|de)\b|[:.]$", value)
        return is_human_chosen and value.isascii() and not is_sentence
    if name.kind == PASSWORD:
        is_caption = value.isalpha() and (not value.isascii() or value.lower().startswith("passw"))
        return len(value) >= (6 if value.isalpha() else 4) and not is_caption
    if name.kind == TOKEN:
        is_setting = is_human_chosen and (name.text.isupper() or "key" in name.text.lower())
        is_long = len(value) >= 20 and (is_human_chosen or value.isalnum())
        return len(value) >= 8 and (is_setting or is_long or looks_like_password(value) or value.isdigit())
    looks_typed = re.fullmatch(r"[A-Za-z\d]{10,}|(?=.*\d)(?=.*[!@#$%^&*])[A-Za-z\d][\w!@#$%^&*-]{7,}", value)
    if name.text.isupper() and looks_typed and looks_like_password(value):
        return True
    is_generated = re.fullmatch(r"[\w+/=.~!@#$%^&*()-]+|base64:\S+", value) and is_random(value)
    is_slug = re.fullmatch(r"[a-z]{3,}(?:[_./-](?:[a-z]+|v?\d+))+", value)
    return bool(is_generated and not is_slug) and len(value) >= (24 if name.text.lower() == "key" else 12)


def _is_bare_secret(name: _Name, match: re.Match[str]) -> bool:
    """Check an unquoted value: data in a configuration file or a shell, but a variable in code."""
    value, sign, after = match["secret"], match["sign"], match.string[match.end() : match.end() + 2]
    if after.startswith(("(", "[", "<")) or value.endswith("-") or not _is_string_secret(name, match):
        return False
    if is_random(value):
        return not re.fullmatch(r"[a-z_]+(?:\.\w+)+", value) or len(value) > 40
    if name.text.lstrip("-D").isupper() and sign in ("=", ":-") and not after.startswith((",", ")")):
        return not re.match(r"(?:os|settings|config|self|process|env)\.", value)
    is_declared = re.search(r"\b(?:const|let|var|val|final|mut|return) $", name.before)
    is_statement = " " in sign and after.startswith((";", ",", ")", " }")) and re.fullmatch(r"[a-z_]\w*", value)
    if is_declared or is_statement or name.text.startswith(("self.", "this.")):
        return False
    if looks_like_password(value):
        return not re.fullmatch(r"[a-z]+(?:_[a-z]+\d?)+|[a-z]+\d_[a-z_]+", value)
    is_whole_line = name.before.strip() in ("", "-") and after[:1] in ("", "\r", "\n") and sign in (": ", "=")
    is_given = is_whole_line or name.text.startswith("--") or (sign == "=" and name.before.endswith((";", "?", "&")))
    is_plain = re.fullmatch(r"[a-z-]{8,}|\d{6,}", value) or (sign == "=" and value.isalpha())
    return bool(is_given and is_plain) and (name.kind == PASSWORD or name.text.isupper())


def _is_setting(name: _Name, match: re.Match[str]) -> bool:
    """Check a password with punctuation that fills the rest of a line of configuration."""
    value = match["secret"]
    is_call = re.search(r"^[\W]*[\w.:>?!-]*[(\[<{].*[)\]>}][?!]?(?:\.\w+)*$|[,;({\[]$|->|^[a-z_]+=", value)
    is_alone = name.before.strip() in ("", "-", "export")
    is_generated = is_random(value) and len(value) >= 12 and "." not in value
    looks_secret = is_generated or (re.search(r"\d", value) and looks_like_password(value))
    return is_alone and not is_call and bool(looks_secret) and _is_string_secret(name, match)


def _is_call_argument_secret(name: _Name, match: re.Match[str]) -> bool:
    """Check an argument of a call. In a list such as `("password", "email")`, the next string is only another name."""
    is_setter = re.search(r"(?i)(?:set\w*|put|define|env\w*|environ\.get|env\.fetch)\(\s*[\"':]$", name.before)
    is_builder = match[0].startswith("(") and re.search(r"(?:^|\.)(?:set|with)|\.password$", name.text)
    is_migration = re.fullmatch(r"\d{4}_[a-z][a-z\d_]*", match["secret"])
    is_password_like = looks_like_password(match["secret"]) and not is_migration
    return _is_string_secret(name, match) and bool(is_setter or is_builder or is_password_like)


def _is_command_argument_secret(name: _Name, match: re.Match[str]) -> bool:
    """Check the word after a flag, after the name in a `set` command, or after SQL's `PASSWORD`."""
    value, is_flag = match["secret"], name.text.startswith("-")
    if match["quote"]:
        is_sql = re.search(r"(?i)\b(?:with|encrypted|login|(?:user|role) \S+) $", name.before)
        if is_flag or is_sql or name.text.isupper() or not name.before.strip():
            return match["quote"] != "`" and _is_string_secret(name, match)
    is_set = re.search(_SET_COMMAND, name.before)
    is_last = re.compile(r" -|\r?\n|$").match(match.string, match.end()) and name.before.strip()
    is_word = re.fullmatch(r"[A-Z_]+|[<\[].*|.*[,.)\]]|option|argument|parameter|instead", value)
    if is_set or (is_flag and (looks_like_password(value) or (name.kind == PASSWORD and is_last))):
        return not is_word and _is_string_secret(name, match)
    return False


def _is_secret_in_sentence(name: _Name, match: re.Match[str]) -> bool:
    """Check the word after "my password is", which is usually just the next word of the sentence."""
    value = match["secret"]
    if re.search(r"[(\[<]|=[^=]|://", value) or not _is_string_secret(name, match):
        return False
    if name.kind == PASSWORD and match["verb"]:
        is_last = re.compile(r"\.?(?:\r?\n|$)").match(match.string, match.end())
        is_own = re.search(r"(?i)\b(?:my|our) (?:\w+ )?$", name.before) and match["verb"] == " is" and is_last
        is_word = is_own and value.isalpha() and not re.search(_ADJECTIVE_ENDING, value)
        return bool(is_word) or looks_like_password(value) or value.isdigit() or match["quote"] in ("'", '"')
    if name.kind == PASSWORD:
        return looks_like_password(value) and name.text.lower() != "pass"
    return (is_random(value) and len(value) >= 12) or bool(match["verb"] and looks_like_password(value))


def _is_password_like(name: _Name, match: re.Match[str]) -> bool:
    return _is_string_secret(name, match) and looks_like_password(match["secret"])


class _Form(NamedTuple):
    starts: str
    """The characters with which the pattern can start. Most names are followed by none of them."""
    pattern: str
    """What follows the name. Its group `secret` is replaced."""
    is_secret: Callable[[_Name, re.Match[str]], bool] = _is_string_secret


_CLOSE = r"""(?:\\?["'`]|\*\*)?(?:\[\d*\]|[\])])?"""
_TYPE = r"(?:: ?[&\w][\w\[\]<>.|' ]{0,30}?(?= ?=)| string)?"
_BARE = r"""(?P<secret>[^\s"'`\\,;&(){}\[\]<>=:]++(?:[=:]++[^\s"'`\\,;&(){}\[\]<>=:]*+){0,3})"""
_ASSIGNMENT = r"(?:[:?]=|=>|={1,3}|:|<-|\|\|=?|\?\?|(?<=[)\]] )or)"
_SIGN = r"(?P<sign>[ \t]{0,40}(?::-|[:?]=|=>|[:=](?![:=]))(?:\*\*)?[ \t]{0,40})"
_STARTS = "\"'`\\[])*:=? \t"
_VALUE_FIELD = (
    r"""\\?["']?(?:</\w{1,20}>)?[\s,{]{1,80}+"""
    r"""(?:(?:"?(?:type|description|sensitive)"? *+[:=][^\n]{1,200}+\s{1,80}+)){0,3}"""
    r"""(?:\\?["']|--)?(?i:(?:parameter)?value|default)(?:\\?["'])?(?: {0,20}[:=] {0,20}| (?=\S++(?: -|\n|$)))"""
)

_FORMS = (
    # name = "x", config["name"] = "x", name: str = "x", getenv("name") or "x"
    _Form(_STARTS, rf"{_CLOSE}{_TYPE}[ \t]{{0,40}}{_ASSIGNMENT}[ \t]{{0,40}}{QUOTED}"),
    _Form(" ", rf" =(?: \()?\r?\n[ \t]{{1,40}}{QUOTED}"),
    _Form(_STARTS, _CLOSE + _SIGN + _BARE, _is_bare_secret),
    _Form(":= ", r""" ?[:=] ?(?P<secret>[^\s"'`]{6,200}+)(?![^\r\n])""", _is_setting),
    # A string that was cut short, and YAML's block scalar.
    _Form("\"':= ", r"""["']? ?[:=] ?["'](?P<secret>[\w+/=-]{12,4000}+)(?![^\r\n])"""),
    _Form(":", r": [|>][+-]?\r?\n[ \t]{1,40}(?P<secret>\S{6,4000}+)(?![^\r\n])"),
    _Form(":", r":\s{2,40}(?P<secret>[\w+/=!@#-]{8,4000}+)(?![^\r\n])", _is_password_like),
    # set("name", "x"), setName("x")
    _Form("\"'(,", rf"""(?:["']?,\s{{0,40}}(?:default ?= ?)?|\(){QUOTED}""", _is_call_argument_secret),
    # <name>x</name>, <entry key="name">x</entry>, <key>name</key><string>x</string>
    _Form(
        "\"'>< ",
        r"""(?:["']?(?: [\w:]{1,30}="[^"\n]{0,60}"){0,3}>|</\w{1,20}>\s{0,80}<(?:value|string)>)"""
        r"""\s{0,80}+(?:<!\[CDATA\[)?"""
        r"(?P<secret>[^\s<>]{4,4000}?)(?:\]\]>)?\s{0,80}</(?!(?:a|label|span|td|th|div|p|code|button|li)>)",
    ),
    # A `name` field, and then a `value` field.
    _Form("\"'\\<, \r\n", _VALUE_FIELD + QUOTED),
    _Form("\"'\\<, \r\n", _VALUE_FIELD + _BARE + r"(?![(\[<])"),
    _Form(" \t", rf"[ \t]{{1,40}}{ARGUMENT}", _is_command_argument_secret),
    _Form(
        " \t",
        r"(?P<verb>(?P<clause> (?:for|of|to|on|in|I|we)(?: [\w.@'/-]{1,60}){1,5}?)?"
        r"(?: (?:is|was|to|be|should be|will be)(?: now| still| set to| changed to)?:?|(?(clause):| -)))?"
        r"(?(verb)\s{1,20}|[ \t]{1,20})"
        r"""(?P<quote>["'`])?(?P<secret>[^\s"'`]{3,4000}[^\s"'`.,;:?)])""",
        _is_secret_in_sentence,
    ),
)
