"""Follows a command line down every branch, and collects its access requests."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from teamgraph_core.shell.scanner import ParseError, Part, Redirect, Word
from teamgraph_core.shell.syntax import Node, Parser
from teamgraph_hook.guard.access import AccessRequest
from teamgraph_hook.guard.shell import expansion
from teamgraph_hook.guard.shell.expansion import UNKNOWN
from teamgraph_hook.guard.shell.find import as_one_command
from teamgraph_hook.guard.shell.git_files import repository_root
from teamgraph_hook.guard.shell.invocation import AccessLog, Invocation
from teamgraph_hook.guard.shell.output import printed_by
from teamgraph_hook.guard.shell.programs import read_program
from teamgraph_hook.guard.shell.teamgraph import IDENTITY_VARIABLES

_MAX_STEPS = 5000
_DECLARING_BUILTINS = ("export", "declare", "local", "readonly", "typeset")
_ASSIGNING_BUILTINS = ("read", "mapfile", "readarray", "getopts", "unset")
_PLACEHOLDER_NUMBER = "0"
_PLACEHOLDER_TEMP_FILE = "/tmp/tmp.0000000000"


class ShellState(NamedTuple):
    """One state that the shell could be in."""

    cwd: str
    variables: frozenset[tuple[str, str]] = frozenset()
    created_folders: frozenset[str] = frozenset({_PLACEHOLDER_TEMP_FILE})
    """Folders that the command line has made so far."""

    def get(self, name: str) -> str | None:
        known = {"PWD": self.cwd, "$": _PLACEHOLDER_NUMBER, "RANDOM": _PLACEHOLDER_NUMBER, **dict(self.variables)}
        return known.get(name, os.environ.get(name))

    def with_variables(self, values: dict[str, str]) -> "ShellState":
        return self._replace(variables=frozenset((dict(self.variables) | values).items()))


Outcome = tuple[list[ShellState], list[ShellState]]
"""The states after success, and after failure."""


def read_command(command: str, cwd: str) -> list[AccessRequest]:
    """Return a command line's access requests. One that cannot be parsed counts as changing files anywhere."""
    reader = _Reader()
    try:
        reader.script(command.replace(UNKNOWN, ""), ShellState(cwd))
    except (ParseError, RecursionError):
        reader.log.add("write", UNKNOWN, cwd)
    return list(dict.fromkeys(reader.log.requests))


class _Reader:
    def __init__(self) -> None:
        self.log = AccessLog()
        self._functions: dict[str, Node] = {}
        self._steps = 0
        self._early_exits: list[ShellState] = []
        """The states in which a loop or a function may have been left early."""

    def script(self, text: str, state: ShellState) -> list[ShellState]:
        states = [state]
        for node in Parser(text).commands():
            states = self._states_after(node, states)
        return states

    def _states_after(self, node: Node, states: list[ShellState]) -> list[ShellState]:
        return _merge(*self._run(node, states))

    def _run(self, node: Node, states: list[ShellState]) -> Outcome:
        outcomes = [self._step(node, state) for state in states]
        return _merge(*(succeeded for succeeded, _ in outcomes)), _merge(*(failed for _, failed in outcomes))

    def _step(self, node: Node, state: ShellState) -> Outcome:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise ParseError
        if node.kind == "simple":
            return self._simple(node, state)
        self._redirect(node.redirects, state)
        if node.kind in ("and", "or", "if", "not"):
            return self._branch(node, state)
        states = [state]
        if node.kind == "sequence":
            outcome: Outcome = states, []
            for child in node.children:
                outcome = self._run(child, _merge(*outcome))
            return outcome
        if node.kind == "subshell":
            self._run(node.children[0], states)
        elif node.kind == "find-xargs":
            self._find_into_xargs(node, state)
        elif node.kind == "function":
            self._functions[node.name] = node.children[0]
        else:
            states = self._repeat(node, state)
        return states, states

    def _find_into_xargs(self, node: Node, state: ShellState) -> None:
        find_words, xargs_words = (self._fields(stage.words, state) for stage in node.children)
        joined = as_one_command(find_words, xargs_words)
        for stage in node.children:
            if joined:
                self._redirect(stage.redirects, state)
            else:
                self._run(stage, [state])
        if joined:
            self._program(joined, None, state, {})

    def _branch(self, node: Node, state: ShellState) -> Outcome:
        succeeded, failed = self._run(node.children[0], [state])
        if node.kind == "not":
            return failed, succeeded
        first = (succeeded, []) if node.kind == "or" else self._run(node.children[1], succeeded)
        second = ([], failed) if node.kind == "and" else self._run(node.children[-1], failed)
        return _merge(first[0], second[0]), _merge(first[1], second[1])

    def _repeat(self, node: Node, state: ShellState) -> list[ShellState]:
        """Run a `for` once for each value. A round of a `while`, or a branch of a `case`, may or may not run."""
        values, states, exits = self._fields(node.words, state), [state], len(self._early_exits)
        if node.kind == "for":
            for value in values:
                entered = _merge([each.with_variables({node.name: value}) for each in states])
                states = self._body(node.children[0], entered)
            skipped = [state] if any(UNKNOWN in value for value in values) else []
            return _merge(states, self._early_exits[exits:], skipped)
        for child in node.children * (2 if node.kind == "while" else 1):
            states = _merge(states, self._body(child, states))
        return states

    def _body(self, node: Node, states: list[ShellState]) -> list[ShellState]:
        exits = len(self._early_exits)
        return _merge(self._states_after(node, states), self._early_exits[exits:])

    def _simple(self, node: Node, state: ShellState) -> Outcome:
        words, assigned = list(node.words), dict[str, str]()
        while words and (assignment := self._assignment(words[0], state.with_variables(assigned))):
            assigned |= assignment
            del words[0]
        is_export = bool(words) and words[0][0].text == "export"
        if words and words[0][0].text in _DECLARING_BUILTINS:
            for word in words[1:]:
                assigned |= self._assignment(word, state)
            words = []
        arguments = self._fields(words, state)
        stdin = self._redirect(node.redirects, state, arguments)
        unset = arguments[1:] if arguments[:1] == ["unset"] else []
        for name in {*assigned, *unset}.intersection(IDENTITY_VARIABLES):
            self.log.add_command("administer", f"{name}=...")
        self.log.exported |= {name: "" for name in unset if name in os.environ or name in self.log.exported}
        if not arguments:
            self.log.exported |= {name: value for name, value in assigned.items() if is_export or name in os.environ}
            states = [state.with_variables(assigned)]
            return states, states
        return self._builtin(arguments, state) or self._program(arguments, stdin, state, assigned)

    def _builtin(self, arguments: list[str], state: ShellState) -> Outcome | None:
        name, *rest = arguments
        if name in self._functions:
            positional = {str(number): value for number, value in enumerate(rest, start=1)}
            states = self._body(self._functions[name], [state.with_variables(positional)])
        elif name in ("cd", "pushd", "popd"):
            return self._change_folder(name, rest, state)
        elif name in ("builtin", "command") and rest[:1] == ["cd"]:
            return self._change_folder("cd", rest[1:], state)
        elif name in ("break", "continue", "return"):
            self._early_exits.append(state)
            states = [state]
        elif name == "exit":
            states = []
        elif name == "eval":
            states = self.script(" ".join(rest), state) if UNKNOWN not in "".join(rest[:1]) else [state]
        elif name in _ASSIGNING_BUILTINS or (name == "printf" and "-v" in rest):
            states = [state.with_variables(dict.fromkeys(rest, UNKNOWN))]
        else:
            return None
        return states, states

    def _change_folder(self, command: str, arguments: list[str], state: ShellState) -> Outcome:
        named = [each for each in arguments if each == "-" or not each.startswith("-")] or [os.path.expanduser("~")]
        earlier = dict(state.variables)
        target = named[0]
        if command == "popd" or target == "-":
            target = earlier.get("pushed" if command == "popd" else "OLDPWD", UNKNOWN)
        folder = target if target.startswith(UNKNOWN) else os.path.normpath(os.path.join(state.cwd, target))
        stack = {"pushd": {"pushed": state.cwd}, "popd": {"pushed": UNKNOWN}}.get(command, {})
        moved = state._replace(cwd=folder).with_variables({"OLDPWD": state.cwd, **stack})
        is_certain = (folder in state.created_folders or os.path.isdir(folder)) and not self.log.may_be_deleted(folder)
        return [moved], [] if is_certain else [state]

    def _program(self, arguments: list[str], stdin: str | None, state: ShellState, assigned: dict[str, str]) -> Outcome:
        def run_script(text: str, cwd: str, positional: list[str]) -> None:
            values = {str(number): value for number, value in enumerate(positional)}
            self.script(text, state._replace(cwd=cwd).with_variables(assigned | values))

        known = len(self.log.requests)
        read_program(Invocation(arguments, state.cwd, stdin, self.log.exported | assigned, self.log, run_script))
        created = {os.path.normpath(request.path) for request in self.log.requests[known:] if request.action == "mkdir"}
        states = [state._replace(created_folders=state.created_folders | created)]
        return states, states

    def _assignment(self, word: Word, state: ShellState) -> dict[str, str]:
        name, equals, start = word[0].text.partition("=")
        if word[0].kind != "text" or word[0].quoted or not equals or not name.removesuffix("+").isidentifier():
            return {}
        value = expansion.single(self._text([Part("text", start), *word[1:]], state))
        return {name.removesuffix("+"): UNKNOWN if name.endswith("+") else value}

    def _redirect(self, redirects: list[Redirect], state: ShellState, arguments: list[str] | None = None) -> str | None:
        """Record the files, and return the command's input if the command line spells it out."""
        heredocs = [each for each in redirects if each.operator.startswith("<<")]
        texts = [expansion.single(self._text(each.word, state)) for each in heredocs]
        stdin = texts[-1] if texts else None
        for redirect in (each for each in redirects if each not in heredocs):
            operator = redirect.operator
            for path in self._fields([redirect.word], state):
                if operator == "<":
                    self.log.add("read", path, state.cwd)
                elif not (operator.endswith("&") and (path.isdigit() or path == "-")):
                    self.log.add_output(path, state.cwd, printed_by(arguments or [], stdin), appends=">>" in operator)
        return stdin

    def _fields(self, words: Iterable[Word], state: ShellState) -> list[str]:
        texts = (self._text(word, state) for word in words)
        return [field for text in texts for field in expansion.fields(text, state.cwd, self.log.written)]

    def _text(self, word: Word, state: ShellState) -> str:
        pieces = []
        for part in word:
            value = self._value(part, state)
            is_literal = part.kind == "text"
            pieces.append(expansion.quote(value) if part.quoted else value if is_literal else expansion.as_value(value))
        return "".join(pieces)

    def _value(self, part: Part, state: ShellState) -> str:
        if part.kind == "text":
            return part.text
        if part.kind == "command":
            self._run(part.inner, [state])
            return part.text or self._output(part.inner, state)
        inner = expansion.single(self._text(part.inner or [], state))
        value = state.get(part.text) if part.kind == "variable" else None
        if part.kind == "variable" and part.inner is not None:
            value = value or inner
        if value and part.text not in dict(state.variables):
            self.log.guesses.add(value)
        return UNKNOWN if value is None else value

    def _output(self, commands: Node, state: ShellState) -> str:
        """Return what a substitution gives. Agents pass long texts as `$(cat <<END ...)`."""
        node = commands.children[0] if len(commands.children) == 1 else commands
        is_cat = node.kind == "simple" and [[part.text for part in word] for word in node.words] == [["cat"]]
        if is_cat and [redirect.operator[:2] for redirect in node.redirects] == ["<<"]:
            return expansion.single(self._text(node.redirects[0].word, state)).rstrip("\n")
        self.log.guesses.add(output := _predict_output(commands, state))
        return output


def _predict_output(commands: Node, state: ShellState) -> str:
    """Return the output of the few command substitutions that paths are usually built from."""
    words = commands.children[0].words if len(commands.children) == 1 else []
    name, *rest = ["".join(part.text for part in word) for word in words] or [""]
    if name == "mktemp" and all(each in ("-d", "-q", "-u") for each in rest):
        return _PLACEHOLDER_TEMP_FILE
    if name == "date" and "/" not in "".join(rest):
        return _PLACEHOLDER_NUMBER
    if [name, *rest] == ["git", "rev-parse", "--show-toplevel"]:
        return repository_root(state.cwd)
    return state.cwd if name == "pwd" else UNKNOWN


def _merge(*groups: list[ShellState]) -> list[ShellState]:
    """Merge states that differ only in their created folders, keeping the folders that all of them have."""
    merged: dict[object, ShellState] = {}
    for state in (state for group in groups for state in group):
        key = state.cwd, state.variables
        known = merged.setdefault(key, state)
        merged[key] = known._replace(created_folders=known.created_folders & state.created_folders)
    return list(merged.values())
