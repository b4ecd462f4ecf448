"""Removes what a pasted report says about nothing: its template, and the versions of the reporter's machine."""

import re
from collections.abc import Iterator
from itertools import groupby

from teamgraph_memory.search.stopwords import is_function_word

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_URL = re.compile(r"\bhttps?://[^\s)>\]]+")
_TEMPLATE_LINE = re.compile(
    r"#{2,6} .{0,60}"  # A section's heading. One `#` more often starts a comment in pasted code.
    r"|\*\*[^*]{1,80}\*\*:?"
    r"|[-*] \[[xX]\] .*"
    r"|_No response_"
    r"|</?(?:details|summary)>.*"
    r"|```\w*"
)
_VERSION = re.compile(r"(?<![\d.])\d+\.\d")
_SETTING_LINE = re.compile(r"\W{0,12}\w[\w ./()*-]{0,30}:\**\s.{0,120}")
_ERROR = re.compile(r"error|warning|exception|panic|fail", re.IGNORECASE)
_CALL_OR_ASSIGNMENT = re.compile(r"\w\(| = $")
_LONGEST_NAME = 4
"""In words, such as `Operating system version`. A module's path counts as one."""
_FUNCTION_WORDS_OF_A_SENTENCE = 2
_FEWEST_VERSIONS = 2
_WORDS_OF_AN_ENTRY = 3


def without_boilerplate(text: str) -> str:
    """Return the lines that describe the matter. A text of one line, or with nothing else in it, stays whole."""
    if "\n" not in text:
        return text
    lines = list(filter(None, map(str.strip, _URL.sub(" ", _COMMENT.sub("", text)).splitlines())))
    # Some people start with a title that they write as a heading.
    kept = [line for number, line in enumerate(lines) if not _TEMPLATE_LINE.fullmatch(line) or _is_title(number, lines)]
    return "\n".join(_without_versions(kept)) or text


def _is_title(number: int, lines: list[str]) -> bool:
    """A first heading is a title unless the later ones are of its level, as a template's sections are."""
    marker = lines[0][:3]
    return number == 0 and marker.startswith(("#", "**")) and not any(line.startswith(marker) for line in lines[1:])


def _without_versions(lines: list[str]) -> Iterator[str]:
    """A list of versions goes whole, with the `OS: Linux` and `pydap: None` among them."""
    # A first line such as "Upgrade to React 19.1" is the request itself, unless it starts a list.
    if lines and (len(lines[0].split()) > _WORDS_OF_AN_ENTRY or not all(map(_is_version, lines[:2]))):
        yield lines[0]
    for is_list, group in groupby(lines[1:], lambda line: _is_version(line) or bool(_SETTING_LINE.fullmatch(line))):
        run = list(group)
        if not is_list:
            yield from run
        elif sum(map(_is_version, run)) < _FEWEST_VERSIONS:
            yield from (line for line in run if not _is_version(line))
        else:
            yield from (line for line in run if _ERROR.search(line))


def _is_version(line: str) -> bool:
    """Return whether a line gives a name and its version, as `pip freeze`, `npm ls` or a manifest does."""
    if not (version := _VERSION.search(line)) or _ERROR.search(line):
        return False
    name = line[: version.start()]
    is_sentence = sum(map(is_function_word, line.split())) >= _FUNCTION_WORDS_OF_A_SENTENCE
    is_short = sum(any(map(str.isalpha, piece)) for piece in name.split()) <= _LONGEST_NAME
    return is_short and not is_sentence and not _CALL_OR_ASSIGNMENT.search(name)
