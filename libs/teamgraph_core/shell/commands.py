"""Lists the commands that a shell line runs. It looks at neither the disk nor the environment."""

import contextlib
import os

from teamgraph_core.shell import wrappers
from teamgraph_core.shell.options import Options
from teamgraph_core.shell.scanner import ParseError, Part, Word
from teamgraph_core.shell.syntax import Node, Parser

_WRAPPERS = {**wrappers.WRAPPERS, "env": wrappers.ENV_OPTIONS, "xargs": wrappers.XARGS_OPTIONS}
_DECLARING_BUILTINS = ("export", "declare", "local", "readonly", "typeset")
_UNKNOWN_OUTPUT = "$(...)"
_MAX_STEPS = 20_000
_MAX_VALUE_CHARS = 10_000
_MAX_ROUNDS = 20


def commands_in(line: str) -> list[list[str]]:
    """Return the words of each command that the line may run, on any branch, and each command once.

    A wrapper such as `sudo` is listed, and so is the command that it runs. A project's runner, such as `uv run`, is
    not unwrapped, because rules ask for it in place of the bare command. Wildcards stay as they were typed, and so do
    variables that the line does not set. Of a line with a syntax error, the commands before it are returned.
    """
    walker = _Walker()
    with contextlib.suppress(RecursionError):
        walker.script(line)
    return [list(words) for words in dict.fromkeys(walker.commands)]


class _Walker:
    def __init__(self) -> None:
        self.commands: list[tuple[str, ...]] = []
        self._variables: dict[str, str] = {}
        self._steps = 0

    def script(self, text: str) -> None:
        with contextlib.suppress(ParseError):
            for node in Parser(text).commands():
                self._visit(node)

    def _visit(self, node: Node, piped: str = "") -> str:
        """Collect a node's commands, and return what it prints if the line spells that out."""
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise ParseError
        texts = [(redirect.operator, self._text(redirect.word)) for redirect in node.redirects]
        stdin = next((text for operator, text in reversed(texts) if operator.startswith("<<")), piped)
        if node.kind == "simple":
            return self._simple(node.words, stdin)
        values = [field for word in node.words for field in self._fields(word)]
        if node.kind == "for":
            for value in values[:_MAX_ROUNDS]:
                self._variables[node.name] = value
                self._visit(node.children[0])
            return ""
        printed = ""
        for child in node.children:
            # The parser gives a pipeline as a sequence of subshells.
            is_piped = node.kind == "sequence" and child.kind == "subshell"
            printed = self._visit(child, stdin if node.kind == "subshell" else printed if is_piped else "")
        return printed

    def _simple(self, words: list[Word], stdin: str) -> str:
        count = next((index for index, word in enumerate(words) if not _assigned_name(word)), len(words))
        assigned = [self._assignment(word) for word in words[:count]]
        arguments = [field for word in words[count:] for field in self._fields(word)]
        if not arguments:
            self._variables.update(assigned)
            return ""
        if arguments[0] in _DECLARING_BUILTINS:
            self._variables.update(self._assignment(word) for word in words[count:] if _assigned_name(word))
        self._run(arguments, stdin)
        return " ".join(arguments[1:]) if arguments[0] == "echo" else stdin if arguments == ["cat"] else ""

    def _run(self, words: list[str], stdin: str) -> None:
        if not words:
            return
        self.commands.append(tuple(words))
        program, arguments = os.path.basename(words[0]), words[1:]
        if program in _WRAPPERS:
            self._run(wrappers.wrapped_command(program, arguments, _WRAPPERS[program]), stdin)
        elif program == "eval":
            self.script(" ".join(arguments))
        elif program == "find":
            for index in (index for index, word in enumerate(arguments) if word in wrappers.EXEC_ACTIONS):
                self._run(arguments[index + 1 : wrappers.end_of_exec(arguments, index)], "")
        elif program in wrappers.SHELLS:
            options = Options(arguments, wrappers.SHELL_OPTIONS, stop_at_operand=True)
            if not options.has("-n") and (options.has("-c -s") or not options.operands):
                self.script("".join(options.operands[:1]) if options.has("-c") else stdin)

    def _assignment(self, word: Word) -> tuple[str, str]:
        return _assigned_name(word), self._text(word).partition("=")[2][:_MAX_VALUE_CHARS]

    def _fields(self, word: Word) -> list[str]:
        text = self._text(word)
        is_split = any(part.kind == "variable" for part in word) and not any(part.quoted for part in word)
        return text.split() if is_split else [text]

    def _text(self, word: Word) -> str:
        return "".join(map(self._value, word))

    def _value(self, part: Part) -> str:
        if part.kind == "text":
            return part.text
        if part.kind == "command":
            self._visit(part.inner)
            return _UNKNOWN_OUTPUT
        default = self._text(part.inner or [])
        if part.kind == "variable":
            return self._variables.get(part.text, default or f"${part.text}")
        return _UNKNOWN_OUTPUT


def _assigned_name(word: Word) -> str:
    """Return the variable that a word assigns to, or an empty string."""
    if not word or word[0].kind != "text" or word[0].quoted:
        return ""
    name, equals, _ = word[0].text.partition("=")
    return name if equals and name.removesuffix("+").isidentifier() else ""
