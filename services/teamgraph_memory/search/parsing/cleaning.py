"""Removes a pasted report's boilerplate: its template, and the versions on the reporter's machine."""

import re
from collections.abc import Iterator
from itertools import groupby

from teamgraph_memory.search.parsing.stopwords import is_function_word

_COMMENT = re.compile(r"<!--.{0,3000}?-->", re.DOTALL)
_URL = re.compile(r"\bhttps?://[^\s)>\]]+")
# One `#` more often starts a comment in pasted code.
_HEADING = re.compile(r"#{2,6} (.{0,80})|\*\*([^*]{1,80})\*\*:?")
_MAX_LABEL_WORDS = 5
"""A longer heading is a sentence of the writer's, unless it is one of the template's questions."""
_TEMPLATE_LINE = re.compile(r"[-*] \[[xX]\] .*|_No response_|</?(?:details|summary)>.*|```\w*")
_LINK_TO_A_FILE = re.compile(r"\bhttps?://\S{1,200}?/blob/[^/\s]+/")
_VERSION = re.compile(r"(?<![\d.])\d+\.\d")
_SURE_VERSION = re.compile(r"\d\.\d+\.\d|(?:==|@|\bv)\d|version", re.IGNORECASE)
_SETTING_LINE = re.compile(r"\W{0,12}\w[\w ./()*-]{0,30}:\**\s.{0,120}")
_ERROR = re.compile(r"error|warning|exception|panic|fail", re.IGNORECASE)
_CALL_OR_ASSIGNMENT = re.compile(r"\w\(| = $")
_MAX_NAME_WORDS = 4
"""A name such as `Operating system version`. A module's path counts as one word."""
_SENTENCE_FUNCTION_WORDS = 2
_MIN_VERSIONS = 2
_MAX_ENTRY_WORDS = 3


def strip_boilerplate(text: str) -> str:
    """Return the lines that describe the problem. A text of one line, or with nothing else in it, stays whole."""
    text = _LINK_TO_A_FILE.sub("", text)
    if "\n" not in text:
        return text
    lines = list(filter(None, map(str.strip, _URL.sub(" ", _COMMENT.sub("", text)).splitlines())))
    # Some people start with a title that they write as a heading.
    kept = [line for number, line in enumerate(lines) if not _is_template_line(line) or _is_title(number, lines)]
    return "\n".join(_without_versions(kept)) or text


def _is_template_line(line: str) -> bool:
    if heading := _HEADING.fullmatch(line):
        return len((heading[1] or heading[2] or "").split()) <= _MAX_LABEL_WORDS or "?" in line
    return bool(_TEMPLATE_LINE.fullmatch(line))


def _is_title(number: int, lines: list[str]) -> bool:
    """Return whether a line is a first heading with no later one of its level, as a template would have."""
    marker = lines[0][:3]
    return number == 0 and marker.startswith(("#", "**")) and not any(line.startswith(marker) for line in lines[1:])


def _without_versions(lines: list[str]) -> Iterator[str]:
    """Drop each list of versions whole, with lines such as `OS: Linux` and `pydap: None` in it."""
    # A first line such as "Upgrade to React 19.1" is the request itself, unless it starts a list.
    if lines and (len(lines[0].split()) > _MAX_ENTRY_WORDS or not all(map(_is_version, lines[:2]))):
        yield lines[0]
    for is_list, group in groupby(lines[1:], lambda line: _is_version(line) or bool(_SETTING_LINE.fullmatch(line))):
        run = list(group)
        # Two lines of plain decimals are more likely an expected and an actual value.
        if not is_list or (len(run) <= _MIN_VERSIONS and not any(map(_SURE_VERSION.search, run))):
            yield from run
        elif len(list(filter(_is_version, run))) < _MIN_VERSIONS:
            yield from (line for line in run if not _is_version(line))
        else:
            yield from (line for line in run if _ERROR.search(line))


def _is_version(line: str) -> bool:
    """Return whether a line gives a name and its version, as `pip freeze`, `npm ls` or a manifest does."""
    if not (version := _VERSION.search(line)) or _ERROR.search(line):
        return False
    name = line[: version.start()]
    is_sentence = len(list(filter(is_function_word, line.split()))) >= _SENTENCE_FUNCTION_WORDS
    is_short = len([piece for piece in name.split() if any(map(str.isalpha, piece))]) <= _MAX_NAME_WORDS
    return is_short and not is_sentence and not _CALL_OR_ASSIGNMENT.search(name)
