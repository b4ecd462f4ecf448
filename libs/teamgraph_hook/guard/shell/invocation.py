"""One run of a program, and the log of what the runs of a command line access."""

import os
from collections.abc import Callable, Mapping

from teamgraph_core.permissions.paths import is_within
from teamgraph_hook.events import FileUse
from teamgraph_hook.guard.access import AccessRequest, Action, Scope, resolve_parent
from teamgraph_hook.guard.shell.expansion import UNKNOWN

RunScript = Callable[[str, str, list[str]], None]
"""Reads a nested command line, given its folder and its numbered arguments."""


class AccessLog:
    def __init__(self) -> None:
        self.requests: list[AccessRequest] = []
        self.programs: set[str] = set()
        self.texts: dict[str, str] = {}
        """What each resolved path that the command line has changed holds by now. It may be partly `UNKNOWN`."""
        self.guesses: set[str] = set()
        """The values that stood in for a variable or a command's output, and may differ when the line runs."""
        self.exported: dict[str, str] = {}
        """What the command line has changed in the environment so far. A variable that it has unset is empty."""
        self._links: dict[str, str] = {}
        """The links that the command line has made so far, which the disk does not show yet."""
        self._real: dict[str, str] = {}

    def add(self, action: Action, path: str, cwd: str, scope: Scope = "file") -> None:
        self.add_request(AccessRequest(action, path, scope), cwd)

    def add_output(self, path: str, cwd: str, text: str, *, appends: bool) -> None:
        self.add_request(AccessRequest("edit" if appends else "write", path, new_text=text, placement="end"), cwd)

    def add_request(self, request: AccessRequest, cwd: str) -> None:
        """Record a request whose path may be relative, and whose path and texts may be partly unknown."""
        action, path = request.action, request.path
        absolute = path if path.startswith(UNKNOWN) else os.path.join(cwd, path)
        if UNKNOWN in absolute:
            known, _, rest = absolute.partition(UNKNOWN)
            if action != "read":
                folder = "/" if ".." in rest else os.path.dirname(known) or "/"
                self.requests.append(AccessRequest("write" if action == "mkdir" else action, folder, "somewhere"))
        elif path and not absolute.startswith(("/dev/null", "/dev/std", "/dev/fd/", "/dev/tty")):
            self.requests.append(request._replace(path=absolute, new_text=request.new_text.replace(UNKNOWN, "")))
            if action in ("write", "edit"):
                self.texts[os.path.realpath(absolute)] = (action == "write" and request.new_text) or UNKNOWN
            for link, target in list(self._links.items()):
                for form in {absolute, os.path.realpath(absolute)}:
                    if is_within(form, link) and (action != "delete" or form != link):
                        del self._links[link]  # For the moment, so that a cycle of links ends.
                        self.add(action, target + form[len(link) :], cwd, request.scope)
                        self._links[link] = target

    def is_certain(self, text: str) -> bool:
        return not any(value in text for value in (UNKNOWN, *self.guesses) if value)

    def add_command(self, action: Action, words: str, reason: str = "") -> None:
        """Record a command that is for people only."""
        self.requests.append(AccessRequest(action, words, reason=reason))

    def add_link(self, link: str, target: str) -> None:
        if UNKNOWN not in link:
            link = resolve_parent(link)
            self._links[link] = target if target.startswith(UNKNOWN) else os.path.join(os.path.dirname(link), target)

    def written(self) -> list[str]:
        return self._paths("write", "edit", "mkdir")

    def may_be_deleted(self, path: str) -> bool:
        return UNKNOWN in path or any(is_within(os.path.realpath(path), gone) for gone in self._paths("delete"))

    def may_have_new_files(self, path: str) -> bool:
        """Return whether the command line may have created this folder, or written files into it."""
        if UNKNOWN in path:
            return False
        folder = os.path.realpath(path)
        return folder in self._paths("mkdir") or any(each.startswith(f"{folder}/") for each in self.written())

    def _paths(self, *actions: Action) -> list[str]:
        for request in self.requests:
            if request.path not in self._real:
                self._real[request.path] = os.path.realpath(request.path)
        return [self._real[request.path] for request in self.requests if request.action in actions]


class Invocation:
    def __init__(
        self,
        words: list[str],
        cwd: str,
        stdin: str | None,
        variables: Mapping[str, str],
        log: AccessLog,
        run_script: RunScript,
    ) -> None:
        self.name = os.path.basename(words[0])
        self.arguments = words[1:]
        self.cwd = cwd
        self.stdin = stdin
        """Its input, if the command line spells it out."""
        self.variables = dict(variables)
        """How its environment differs from the session's."""
        self.log = log
        self.run_script = run_script

    def nested(self, words: list[str], folder: str = "") -> "Invocation":
        cwd = self.absolute(folder) if folder else self.cwd
        return Invocation(words, cwd, self.stdin, self.variables, self.log, self.run_script)

    def absolute(self, path: str) -> str:
        return path if path.startswith(UNKNOWN) else os.path.join(self.cwd, path)

    def record(self, action: Action, paths: list[str], scope: Scope = "file") -> None:
        for path in paths:
            self.log.add(action, path, self.cwd, scope)

    def record_use(self, use: FileUse) -> None:
        """Record one part of a patch."""
        action = "read" if use.action == "search" else use.action
        source = use.source and self.absolute(use.source)
        request = AccessRequest(action, use.path, "file", use.new_text, use.old_text, use.placement)
        self.log.add_request(request._replace(source="" if UNKNOWN in source else source), self.cwd)
