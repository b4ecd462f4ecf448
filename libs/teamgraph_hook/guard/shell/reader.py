"""Follows a command line down every way that it could go, and collects what it would touch."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from teamgraph_hook.guard.shell import expansion
from teamgraph_hook.guard.shell.expansion import UNKNOWN
from teamgraph_hook.guard.shell.find import as_one_command
from teamgraph_hook.guard.shell.git_files import top_of
from teamgraph_hook.guard.shell.invocation import Invocation, Notes
from teamgraph_hook.guard.shell.programs import read_program
from teamgraph_hook.guard.shell.scanner import Part, Redirect, Unreadable, Word
from teamgraph_hook.guard.shell.syntax import Node, Parser
from teamgraph_hook.guard.shell.teamgraph import IDENTITY
from teamgraph_hook.guard.touches import Touch

_MOST_STEPS = 5000
_DECLARE = ("export", "declare", "local", "readonly", "typeset")
_FILL = ("read", "mapfile", "readarray", "getopts", "unset")
_SOME_NUMBER = "0"
_SOME_TEMPORARY_FILE = "/tmp/tmp.0000000000"


class World(NamedTuple):
    """One state that the shell could be in."""

    cwd: str
    variables: frozenset[tuple[str, str]] = frozenset()
    made: frozenset[str] = frozenset({_SOME_TEMPORARY_FILE})
    """Folders that the command line has made so far."""

    def get(self, name: str) -> str | None:
        known = {"PWD": self.cwd, "$": _SOME_NUMBER, "RANDOM": _SOME_NUMBER, **dict(self.variables)}
        return known.get(name, os.environ.get(name))

    def with_variables(self, values: dict[str, str]) -> "World":
        return self._replace(variables=frozenset((dict(self.variables) | values).items()))


Outcome = tuple[list[World], list[World]]
"""The states after success, and after failure."""


def read_command(command: str, cwd: str) -> list[Touch]:
    """What cannot be read counts as changing files anywhere."""
    reader = _Reader()
    try:
        reader.script(command.replace(UNKNOWN, ""), World(cwd))
    except (Unreadable, RecursionError):
        reader.notes.add("write", UNKNOWN, cwd)
    return list(dict.fromkeys(reader.notes.touches))


class _Reader:
    def __init__(self) -> None:
        self.notes = Notes()
        self._functions: dict[str, Node] = {}
        self._steps = 0
        self._jumps: list[World] = []
        """The states in which a loop or a function may have been left early."""

    def script(self, text: str, world: World) -> list[World]:
        worlds = [world]
        for node in Parser(text).commands():
            worlds = self._after(node, worlds)
        return worlds

    def _after(self, node: Node, worlds: list[World]) -> list[World]:
        return _merged(*self._run(node, worlds))

    def _run(self, node: Node, worlds: list[World]) -> Outcome:
        outcomes = [self._step(node, world) for world in worlds]
        return _merged(*(good for good, _ in outcomes)), _merged(*(bad for _, bad in outcomes))

    def _step(self, node: Node, world: World) -> Outcome:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise Unreadable
        if node.kind == "simple":
            return self._simple(node, world)
        self._redirect(node.redirects, world)
        if node.kind in ("and", "or", "if", "not"):
            return self._branch(node, world)
        worlds = [world]
        if node.kind == "sequence":
            outcome: Outcome = worlds, []
            for child in node.children:
                outcome = self._run(child, _merged(*outcome))
            return outcome
        if node.kind == "subshell":
            self._run(node.children[0], worlds)
        elif node.kind == "find-xargs":
            self._find_into_xargs(node, world)
        elif node.kind == "function":
            self._functions[node.name] = node.children[0]
        else:
            worlds = self._repeat(node, world)
        return worlds, worlds

    def _find_into_xargs(self, node: Node, world: World) -> None:
        finder, runner = (self._fields(stage.words, world) for stage in node.children)
        joined = as_one_command(finder, runner)
        for stage in node.children:
            if joined:
                self._redirect(stage.redirects, world)
            else:
                self._run(stage, [world])
        if joined:
            self._program(joined, None, world, {})

    def _branch(self, node: Node, world: World) -> Outcome:
        good, bad = self._run(node.children[0], [world])
        if node.kind == "not":
            return bad, good
        first = (good, []) if node.kind == "or" else self._run(node.children[1], good)
        second = ([], bad) if node.kind == "and" else self._run(node.children[-1], bad)
        return _merged(first[0], second[0]), _merged(first[1], second[1])

    def _repeat(self, node: Node, world: World) -> list[World]:
        """A `for` runs once for each value. A round of a `while`, or a branch of a `case`, may or may not run."""
        values, worlds, jumps = self._fields(node.words, world), [world], len(self._jumps)
        if node.kind == "for":
            for value in values:
                entered = _merged([each.with_variables({node.name: value}) for each in worlds])
                worlds = self._body(node.children[0], entered)
            may_not_run = any(UNKNOWN in value for value in values)
            return _merged(worlds, self._jumps[jumps:], [world] * may_not_run)
        for child in node.children * (2 if node.kind == "while" else 1):
            worlds = _merged(worlds, self._body(child, worlds))
        return worlds

    def _body(self, node: Node, worlds: list[World]) -> list[World]:
        jumps = len(self._jumps)
        return _merged(self._after(node, worlds), self._jumps[jumps:])

    def _simple(self, node: Node, world: World) -> Outcome:
        words, assigned = list(node.words), dict[str, str]()
        while words and (assignment := self._assignment(words[0], world.with_variables(assigned))):
            assigned |= assignment
            del words[0]
        if words and words[0][0].text in _DECLARE:
            for word in words[1:]:
                assigned |= self._assignment(word, world)
            words = []
        arguments = self._fields(words, world)
        given = self._redirect(node.redirects, world, arguments)
        unset = arguments[1:] if arguments[:1] == ["unset"] else []
        for name in {*assigned, *unset}.intersection(IDENTITY):
            self.notes.touches.append(Touch("administer", f"{name}=..."))
        if not arguments:
            worlds = [world.with_variables(assigned)]
            return worlds, worlds
        return self._builtin(arguments, world) or self._program(arguments, given, world, assigned)

    def _builtin(self, arguments: list[str], world: World) -> Outcome | None:
        name, *rest = arguments
        if name in self._functions:
            numbered = {str(number): value for number, value in enumerate(rest, start=1)}
            worlds = self._body(self._functions[name], [world.with_variables(numbered)])
        elif name in ("cd", "pushd", "popd"):
            return self._change_folder(name, rest, world)
        elif name in ("builtin", "command") and rest[:1] == ["cd"]:
            return self._change_folder("cd", rest[1:], world)
        elif name in ("break", "continue", "return"):
            self._jumps += (worlds := [world])
        elif name == "exit":
            worlds = []
        elif name == "eval":
            worlds = self.script(" ".join(rest), world) if UNKNOWN not in "".join(rest[:1]) else [world]
        elif name in _FILL or (name == "printf" and "-v" in rest):
            worlds = [world.with_variables(dict.fromkeys(rest, UNKNOWN))]
        else:
            return None
        return worlds, worlds

    def _change_folder(self, command: str, arguments: list[str], world: World) -> Outcome:
        named = [each for each in arguments if each == "-" or not each.startswith("-")] or [os.path.expanduser("~")]
        earlier = dict(world.variables)
        back = "pushed" if command == "popd" else "OLDPWD" if named[0] == "-" else ""
        target = earlier.get(back, UNKNOWN) if back else named[0]
        folder = target if target.startswith(UNKNOWN) else os.path.normpath(os.path.join(world.cwd, target))
        stack = {"pushd": {"pushed": world.cwd}, "popd": {"pushed": UNKNOWN}}.get(command, {})
        moved = world._replace(cwd=folder).with_variables({"OLDPWD": world.cwd, **stack})
        is_certain = (folder in world.made or os.path.isdir(folder)) and not self.notes.may_be_gone(folder)
        return [moved], [] if is_certain else [world]

    def _program(self, arguments: list[str], given: str | None, world: World, assigned: dict[str, str]) -> Outcome:
        def run_script(text: str, cwd: str, numbered: list[str]) -> None:
            values = {str(number): value for number, value in enumerate(numbered)}
            self.script(text, world._replace(cwd=cwd).with_variables(assigned | values))

        known = len(self.notes.touches)
        read_program(Invocation(arguments, world.cwd, given, self.notes, run_script))
        made = {os.path.normpath(touch.path) for touch in self.notes.touches[known:] if touch.deed == "mkdir"}
        worlds = [world._replace(made=world.made | made)]
        return worlds, worlds

    def _assignment(self, word: Word, world: World) -> dict[str, str]:
        name, equals, start = word[0].text.partition("=")
        if word[0].kind != "text" or word[0].quoted or not equals or not name.removesuffix("+").isidentifier():
            return {}
        value = expansion.single(self._text([Part("text", start), *word[1:]], world))
        return {name.removesuffix("+"): UNKNOWN if name.endswith("+") else value}

    def _redirect(self, redirects: list[Redirect], world: World, arguments: list[str] | None = None) -> str | None:
        """Note the files, and return the command's input if the command line spells it out."""
        documents = [each for each in redirects if each.operator.startswith("<<")]
        texts = [expansion.single(self._text(each.word, world)) for each in documents]
        given = texts[-1] if texts else None
        program, *rest = arguments or [""]
        printed = " ".join(rest) if program in ("echo", "printf") else (given or "") if program == "cat" else ""
        for redirect in (each for each in redirects if each not in documents):
            operator = redirect.operator
            for path in self._fields([redirect.word], world):
                if operator == "<":
                    self.notes.add("read", path, world.cwd)
                elif not (operator.endswith("&") and (path.isdigit() or path == "-")):
                    self.notes.add("edit" if ">>" in operator else "write", path, world.cwd, text=printed)
        return given

    def _fields(self, words: Iterable[Word], world: World) -> list[str]:
        texts = (self._text(word, world) for word in words)
        return [field for text in texts for field in expansion.fields(text, world.cwd, self.notes.written)]

    def _text(self, word: Word, world: World) -> str:
        pieces = []
        for part in word:
            value = self._value(part, world)
            is_literal = part.kind == "text"
            pieces.append(expansion.quote(value) if part.quoted else value if is_literal else expansion.as_value(value))
        return "".join(pieces)

    def _value(self, part: Part, world: World) -> str:
        if part.kind == "text":
            return part.text
        if part.kind == "command":
            self._run(part.inner, [world])
            return part.text or _output(part.inner, world)
        inner = expansion.single(self._text(part.inner or [], world))
        value = world.get(part.text) if part.kind == "variable" else None
        if part.kind == "variable" and part.inner is not None:
            return value or inner
        return UNKNOWN if value is None else value


def _output(commands: Node, world: World) -> str:
    """What the few substitutions print that paths are usually built from."""
    words = commands.children[0].words if len(commands.children) == 1 else []
    name, *rest = ["".join(part.text for part in word) for word in words] or [""]
    if name == "mktemp" and all(each in ("-d", "-q", "-u") for each in rest):
        return _SOME_TEMPORARY_FILE
    if name == "date" and "/" not in "".join(rest):
        return _SOME_NUMBER
    if [name, *rest] == ["git", "rev-parse", "--show-toplevel"]:
        return top_of(world.cwd)
    return world.cwd if name == "pwd" else UNKNOWN


def _merged(*groups: list[World]) -> list[World]:
    """Worlds that differ only in the folders made so far count as one, in which only those common to all are."""
    merged: dict[object, World] = {}
    for world in (world for group in groups for world in group):
        known = merged.setdefault(world[:2], world)
        merged[world[:2]] = known._replace(made=known.made & world.made)
    return list(merged.values())
