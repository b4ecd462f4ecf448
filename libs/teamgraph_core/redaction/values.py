"""Tells a value that could be a secret from a placeholder, a reference, a pattern or ordinary words."""

import re

REDACTED = "[REDACTED]"

QUOTED = r"""[bru@LN]?(?P<quote>\\?["'`])(?P<secret>(?:(?!(?P=quote))(?:\\[^\n]|[^\n])){1,4000}+)(?=(?P=quote))"""
"""A string literal, which may itself lie in a JSON string."""
ARGUMENT = (
    r"""(?P<quote>\\?["'])?(?P<secret>(?(quote)(?:(?!(?P=quote))[^\n]){1,500}+|[^\s"'`;|&\\-][^\s"'`;|&\\]{0,500}+))"""
)
"""One word of a shell command."""

_REFERENCE = (
    r"\$[A-Za-z_]+\d?$|\$[A-Z_][A-Z\d_]*$|\$[a-z_]+[\d.:\[>-][a-z_.:\[\]>-]*$|\$env:|\$\d$|\$\("
    r"|[<{].*[>}]|[<{][A-Za-z_ -]*$|arn:|ENC[\[(]"
    r"|%\(|%[sdvq]\b|%\w+%$|[:@][a-z_]+$|~?\.{0,2}/[a-z_.-]+\d?(?:/|$)|/[A-Z][a-z]+/|[A-Z]:\\|[a-z]{2,10}://"
    r"|[\w./-]+\.(?:pem|key|crt|json|txt|ya?ml|env|p12|pub|html|py|[jt]s)$|\d{4}-\d\d-\d\d|[v^~]?\d+\.\d+\.\d"
)
_PLACEHOLDER = (
    r"(?i)(?:your|insert|enter|replace)[ _-]|.*(?:[_ -]here|\.\.\.|…)$|.{0,12}(?:x{5}|\*{3}|•{3})|\W*$|x+$"
    r"|(?:change[_-]?(?:me|this|it)|placeholder|example|redacted|todo|none|null|nil|undefined|true|false|string|str"
    r"|required|optional|hidden|secret|pass|passwd|password|pwd|token|value|include|omit|same-origin)$"
)
_REGEX = (
    r"\[\^|\[[^\]\[]{0,40}(?:a-[zf]|A-[ZF]|0-9)|\[\[:|\\[dwsSW][*+{?]|\(\?[:iP]|^\^?\(?\.[*+{]|\.[*+]\??\)?\$?$"
    r"|\{\d+,\d*\}|^\([\w -]+(?:\|[\w -]+)+\)"
)
_WORDS_RUN_TOGETHER = r"[a-z]{16,}"
"""Few words are this long, and an identifier would mark where its words begin."""
_MAX_WORD_CHARS = 20
_MAX_CHECKED_CHARS = 200


def is_literal(value: str) -> bool:
    """Return False for a placeholder, a regular expression, or a reference to where the secret is kept."""
    value = value[:_MAX_CHECKED_CHARS]
    if any(mark in value for mark in ("${", "{{", "#{", REDACTED[:-1])):
        return False
    is_placeholder = re.match(_REFERENCE, value) or re.match(_PLACEHOLDER, value) or re.search(r"\{[a-z_.]*\}", value)
    return not (is_placeholder or re.search(_REGEX, value))


def split_words(name: str) -> list[str]:
    """Split an identifier of any style into words and numbers, in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name[:_MAX_CHECKED_CHARS])]


def is_random(value: str) -> bool:
    """Return whether a value looks generated, unlike `oauth2Response` or `user-settings-v2`."""
    parts = split_words(value)
    numbers, words = [part for part in parts if part.isdigit()], [part for part in parts if not part.isdigit()]
    if not words or not value.isascii() or " " in value:
        return False
    if len(numbers) > 2 or len("".join(numbers)) > 4 or max(map(len, words)) > _MAX_WORD_CHARS:
        return True
    unpronounceable = [word for word in words if len(word) < 3 or not re.search("[aeiouy]", word)]
    length = len("".join(parts))
    is_choppy = len(parts) > 6 and length < 2.6 * len(parts)
    lacks_vowels = len(parts) > 4 and length >= 16 and len(re.findall("[aeiou]", "".join(words))) < 0.22 * length
    return is_choppy or lacks_vowels or (len(parts) > 4 and len("".join(unpronounceable + numbers)) > 0.45 * length)


def looks_like_password(value: str) -> bool:
    """Return whether a value stands out in a sentence as a password does: `hunter22`, `s3cret!`, `open$esame`."""
    is_mixed = re.search(r"[A-Za-z]", value) and re.search(r"\d|[!@#$%^&*+]\w", value)
    if re.fullmatch(_WORDS_RUN_TOGETHER, value):
        return True
    return len(value) >= 6 and " " not in value and (is_random(value) or bool(is_mixed and not is_code_name(value)))


def is_code_name(value: str) -> bool:
    """Return whether a value has only the digits of an identifier: `oauth2Response`, `password2`, `config.v2`."""
    if is_random(value):
        return False
    terms = (
        r"(?i)oauth[12]|auth0|base(?:32|58|64)|b64|sha-?\d+|md5|utf-?\d+|argon2|pbkdf2|(?:aes|rsa)-?\d+|[hre]s256|x509|pkcs\d+"
        r"|ed25519|(?:int|float)\d+|ipv[46]|i18n|k8s|ec2|2fa|(?<![a-z\d])(?:s3|[uif](?:8|16|32|64))(?-i:(?![a-z]))"
        r"|(?:(?<![a-z])v|(?-i:V))\d\b|(?:password|token|secret|key|arg|param|value|user|str)_?\d(?!\d)"
        r"|\d+-?(?:bits?|bytes?|char\w*|digits?)\b"
    )
    rest = re.sub(terms, "x", value[:_MAX_CHECKED_CHARS])
    attribute = r"[A-Za-z_]\w*(?:(?:[?!]?\.|::)[A-Za-z_]\w*)+[.?!]?"
    return bool(re.fullmatch(rf"[*&$@!]{{0,2}}(?:[A-Za-z_/-]+|{attribute})", rest))
