"""Removes what a pasted report says about nothing: its template, and the versions of the reporter's machine."""

import re
from collections.abc import Iterator
from itertools import groupby

from teamgraph_memory.search.parsing.stopwords import is_function_word

_COMMENT = re.compile(r"<!--.{0,3000}?-->", re.DOTALL)
_URL = re.compile(r"\bhttps?://[^\s)>\]]+")
# One `#` more often starts a comment in pasted code.
_HEADING = re.compile(r"#{2,6} (.{0,80})|\*\*([^*]{1,80})\*\*:?")
_LONGEST_LABEL = 5
"""In words. A longer heading is a sentence of the writer's, unless it is one of the template's questions."""
_TEMPLATE_LINE = re.compile(r"[-*] \[[xX]\] .*|_No response_|</?(?:details|summary)>.*|```\w*")
_LINK_TO_A_FILE = re.compile(r"\bhttps?://\S{1,200}?/blob/[^/\s]+/")
_VERSION = re.compile(r"(?<![\d.])\d+\.\d")
_SURE_VERSION = re.compile(r"\d\.\d+\.\d|(?:==|@|\bv)\d|version", re.IGNORECASE)
_SETTING_LINE = re.compile(r"\W{0,12}\w[\w ./()*-]{0,30}:\**\s.{0,120}")
_ERROR = re.compile(r"error|warning|exception|panic|fail", re.IGNORECASE)
_CALL_OR_ASSIGNMENT = re.compile(r"\w\(| = $")
_LONGEST_NAME = 4
"""In words, such as `Operating system version`. A module's path counts as one."""
_FUNCTION_WORDS_OF_A_SENTENCE = 2
_FEWEST_VERSIONS = 2
_WORDS_OF_AN_ENTRY = 3


def cleaned(text: str) -> str:
    """Return the lines that describe the matter. A text of one line, or with nothing else in it, stays whole."""
    text = _LINK_TO_A_FILE.sub("", text)
    if "\n" not in text:
        return text
    lines = list(filter(None, map(str.strip, _URL.sub(" ", _COMMENT.sub("", text)).splitlines())))
    # Some people start with a title that they write as a heading.
    kept = [line for number, line in enumerate(lines) if not _is_of_a_template(line) or _is_title(number, lines)]
    return "\n".join(_without_versions(kept)) or text


def _is_of_a_template(line: str) -> bool:
    if heading := _HEADING.fullmatch(line):
        return len((heading[1] or heading[2] or "").split()) <= _LONGEST_LABEL or "?" in line
    return bool(_TEMPLATE_LINE.fullmatch(line))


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
        # Two lines of plain decimals are more likely an expected and an actual value.
        if not is_list or (len(run) <= _FEWEST_VERSIONS and not any(map(_SURE_VERSION.search, run))):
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
