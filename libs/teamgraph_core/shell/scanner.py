"""The words, quotes and redirections of a Bash command line."""

import re
from typing import Any

_WORD_DELIMITERS = " \t\n;&|()<>"
_REDIRECTIONS = ("&>>", "&>", "<<<", "<<-", "<<", "<>", "<&", "<", ">>", ">|", ">&", ">")
_ESCAPES = {"n": "\n", "t": "\t", "'": "'", "\\": "\\"}
_MAX_KEYWORD_CHARS = len("function")


class ParseError(Exception):
    """The command line is not valid Bash, or uses syntax that this parser does not know."""


class Part:
    """A piece of a word: `text`, a `variable` with any default as `inner`, the output of a `command` (`inner`), or
    something `opaque`, whose `inner` word is still expanded."""

    def __init__(self, kind: str, text: str = "", *, quoted: bool = False, inner: Any = None) -> None:
        self.kind = kind
        self.text = text
        self.quoted = quoted
        self.inner = inner


Word = list[Part]


class Redirect:
    def __init__(self, operator: str, word: Word) -> None:
        self.operator = operator
        self.word = word
        """The file, or for a here-document its content."""


class Scanner:
    def __init__(self, text: str) -> None:
        self._text = text
        self._position = 0
        self._heredocs: list[Redirect] = []

    def substitution(self, text: str | None = None) -> object:
        """Parse the commands in the text, or else those up to the closing parenthesis."""
        raise NotImplementedError

    def at_end(self) -> bool:
        self._skip_blanks()
        return self._position >= len(self._text)

    def peek(self, *operators: str) -> str:
        self._skip_blanks()
        return next((each for each in operators if self._text.startswith(each, self._position)), "")

    def accept(self, *operators: str) -> str:
        operator = self.peek(*operators)
        self._position += len(operator)
        return operator

    def keyword(self) -> str:
        self._skip_blanks()
        ahead = self._text[self._position : self._position + _MAX_KEYWORD_CHARS + 1]
        return ahead[: next((index for index, char in enumerate(ahead) if char in _WORD_DELIMITERS), len(ahead))]

    def accept_keyword(self, *keywords: str) -> str:
        return self.accept(keyword) if (keyword := self.keyword()) in keywords else ""

    def skip_lines(self) -> None:
        while self.accept("\n"):
            while self._heredocs:
                self._read_heredoc(self._heredocs.pop(0))

    def read_heredocs(self) -> None:
        if self._heredocs:
            self.skip_lines()

    def redirect(self) -> Redirect | None:
        self._skip_blanks()
        start = self._position
        while self._text[self._position : self._position + 1].isdigit():
            self._position += 1
        ahead = self._text[self._position : self._position + 3]
        operator = next((each for each in _REDIRECTIONS if ahead.startswith(each)), "")
        if not operator or ahead[:2] in ("<(", ">("):
            self._position = start
            return None
        self._position += len(operator)
        if not (word := self.word()):
            raise ParseError
        redirect = Redirect(operator, word)
        if operator in ("<<", "<<-"):
            self._heredocs.append(redirect)
        return redirect

    def word(self) -> Word:
        """Scan a word. It is empty when an operator comes next."""
        if self.accept("<(", ">("):
            return [Part("command", inner=self.substitution(), text="/dev/fd/63")]
        word = self._parts(until=_WORD_DELIMITERS, quoted=False)
        if word and word[-1].text.endswith("=") and self._text.startswith("(", self._position):
            self._position += 1
            word.append(Part("opaque", inner=self._enclosed(")")))
        return word

    def arithmetic(self) -> Word:
        """Scan what follows `((`."""
        inner, depth = [], 2
        while depth:
            inner += self._parts(until="()", quoted=True)
            depth += 1 if self._next() == "(" else -1
        return [Part("opaque", inner=inner)]

    def _skip_blanks(self) -> None:
        text = self._text
        while text.startswith((" ", "\t", "\\\n"), self._position):
            self._position += 2 if text[self._position] == "\\" else 1
        if text.startswith("#", self._position):
            self._position = end if (end := text.find("\n", self._position)) >= 0 else len(text)

    def _next(self) -> str:
        if self._position >= len(self._text):
            raise ParseError
        self._position += 1
        return self._text[self._position - 1]

    def _enclosed(self, closer: str, *, quoted: bool = False) -> Word:
        parts = self._parts(until=closer, quoted=quoted)
        self._next()
        return parts

    def _parts(self, until: str, *, quoted: bool) -> Word:
        parts: Word = []
        text, special = self._text, until + ("\\$`" if quoted else "\\$`'\"")
        while self._position < len(text) and text[self._position] not in until:
            start = self._position
            while self._position < len(text) and text[self._position] not in special:
                self._position += 1
            if self._position > start:
                parts.append(Part("text", text[start : self._position], quoted=quoted))
            else:
                parts += self._special(self._next(), quoted=quoted)
        return parts

    def _special(self, char: str, *, quoted: bool) -> Word:
        if char == "\\":
            escaped = self._next() if self._position < len(self._text) else "\\"
            kept = "\\" if quoted and escaped not in '$`"\\' else ""
            return [] if escaped == "\n" else [Part("text", kept + escaped, quoted=True)]
        if char == "'":
            return [Part("text", self._raw("'", escapes=False), quoted=True)]
        if char == '"':
            return [Part("text", quoted=True), *self._enclosed('"', quoted=True)]
        if char == "`":
            return [Part("command", quoted=quoted, inner=self.substitution(self._raw("`").replace("\\`", "`")))]
        return [self._dollar(quoted=quoted)]

    def _dollar(self, *, quoted: bool) -> Part:
        ahead = self._text[self._position : self._position + 2]
        if ahead == "((":
            self._position += 2
            return self.arithmetic()[0]
        if ahead[:1] in ("(", "{") or (ahead[:1] == "'" and not quoted):
            opener = self._next()
            if opener == "(":
                return Part("command", quoted=quoted, inner=self.substitution())
            return self._braced(quoted=quoted) if opener == "{" else _unescape(self._raw("'"))
        if ahead and ahead[0] in "$?!#@*-0123456789":
            return Part("variable", self._next(), quoted=quoted)
        if name := self._name():
            return Part("variable", name, quoted=quoted)
        return Part("text", "" if ahead[:1] == '"' and not quoted else "$", quoted=True)

    def _braced(self, *, quoted: bool) -> Part:
        name = self._name()
        has_default = self._text.startswith(":-", self._position)
        if has_default:
            self._position += len(":-")
        rest = self._enclosed("}", quoted=quoted)
        if name and (has_default or not rest):
            return Part("variable", name, quoted=quoted, inner=rest if has_default else None)
        return Part("opaque", inner=rest)

    def _name(self) -> str:
        start = self._position
        while (char := self._text[self._position : self._position + 1]) == "_" or (char.isalnum() and char.isascii()):
            self._position += 1
        return self._text[start : self._position]

    def _raw(self, closer: str, *, escapes: bool = True) -> str:
        start = self._position
        while (char := self._next()) != closer:
            if escapes and char == "\\":
                self._position += 1
        return self._text[start : self._position - 1]

    def _read_heredoc(self, redirect: Redirect) -> None:
        delimiter, lines = "".join(part.text for part in redirect.word), []
        while self._position < len(self._text):
            end = found if (found := self._text.find("\n", self._position)) >= 0 else len(self._text)
            line, self._position = self._text[self._position : end], end + 1
            line = line.lstrip("\t") if redirect.operator == "<<-" else line
            if line == delimiter:
                break
            lines.append(f"{line}\n")
        if any(part.quoted for part in redirect.word):
            redirect.word = [Part("text", "".join(lines), quoted=True)]
        else:
            redirect.word = type(self)("".join(lines))._parts(until="", quoted=True)


def _unescape(text: str) -> Part:
    """Decode the content of `$'...'`. A rarer escape makes it unknown."""
    pieces = re.split(r"\\(.)", text, flags=re.DOTALL)
    if not _ESCAPES.keys() >= set(pieces[1::2]):
        return Part("opaque")
    pieces[1::2] = [_ESCAPES[escape] for escape in pieces[1::2]]
    return Part("text", "".join(pieces), quoted=True)
