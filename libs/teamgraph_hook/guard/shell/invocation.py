"""One run of a program, and the notes that are kept of what the runs touch."""

import os
from collections.abc import Callable

from teamgraph_hook.guard.matrix import is_within
from teamgraph_hook.guard.protected import link_itself
from teamgraph_hook.guard.shell.expansion import UNKNOWN
from teamgraph_hook.guard.touches import Deed, Reach, Touch

RunScript = Callable[[str, str, list[str]], None]
"""Reads a nested command line, given its folder and its numbered arguments."""


class Notes:
    def __init__(self) -> None:
        self.touches: list[Touch] = []
        self._links: dict[str, str] = {}
        """Those that the command line has made so far, and that the disk therefore does not show yet."""
        self._real: dict[str, str] = {}

    def add(self, deed: Deed, path: str, cwd: str, reach: Reach = "file", text: str = "") -> None:
        place = path if path.startswith(UNKNOWN) else os.path.join(cwd, path)
        if UNKNOWN in place:
            known, _, rest = place.partition(UNKNOWN)
            if deed != "read":
                folder = "/" if ".." in rest else os.path.dirname(known) or "/"
                self.touches.append(Touch("write" if deed == "mkdir" else deed, folder, "somewhere"))
        elif path and not place.startswith(("/dev/null", "/dev/std", "/dev/fd/", "/dev/tty")):
            self.touches.append(Touch(deed, place, reach, text.replace(UNKNOWN, "")))
            for link, target in list(self._links.items()):
                for form in {place, os.path.realpath(place)}:
                    if is_within(form, link) and (deed != "delete" or form != link):
                        del self._links[link]  # For the moment, so that a ring of links ends.
                        self.add(deed, target + form[len(link) :], cwd, reach)
                        self._links[link] = target

    def add_link(self, link: str, target: str) -> None:
        if UNKNOWN not in link:
            link = link_itself(link)
            self._links[link] = target if target.startswith(UNKNOWN) else os.path.join(os.path.dirname(link), target)

    def written(self) -> list[str]:
        return self._paths("write", "edit", "mkdir")

    def may_be_gone(self, path: str) -> bool:
        return UNKNOWN in path or any(is_within(os.path.realpath(path), gone) for gone in self._paths("delete"))

    def may_have_filled(self, path: str) -> bool:
        """Whether this may be a folder by now that holds other files than the disk shows."""
        if UNKNOWN in path:
            return False
        folder = os.path.realpath(path)
        return folder in self._paths("mkdir") or any(each.startswith(f"{folder}/") for each in self.written())

    def _paths(self, *deeds: Deed) -> list[str]:
        for touch in self.touches:
            if touch.path not in self._real:
                self._real[touch.path] = os.path.realpath(touch.path)
        return [self._real[touch.path] for touch in self.touches if touch.deed in deeds]


class Invocation:
    def __init__(self, words: list[str], cwd: str, given: str | None, notes: Notes, run_script: RunScript) -> None:
        self.name = os.path.basename(words[0])
        self.arguments = words[1:]
        self.cwd = cwd
        self.given = given
        """Its input, if the command line spells it out."""
        self.notes = notes
        self.run_script = run_script

    def nested(self, words: list[str], folder: str = "") -> "Invocation":
        return Invocation(words, self.place(folder) if folder else self.cwd, self.given, self.notes, self.run_script)

    def place(self, path: str) -> str:
        return path if path.startswith(UNKNOWN) else os.path.join(self.cwd, path)

    def touch(self, deed: Deed, paths: list[str], reach: Reach = "file", text: str = "") -> None:
        for path in paths:
            self.notes.add(deed, path, self.cwd, reach, text)

    def administer(self, words: str) -> None:
        self.notes.touches.append(Touch("administer", words))

    def overrule(self, words: str) -> None:
        self.notes.touches.append(Touch("overrule", words))


class Options:
    """Arguments as `getopt` reads them. `valued` lists the options that take a value, such as "-t --target"."""

    def __init__(self, arguments: list[str], valued: str = "", *, stop_at_operand: bool = False) -> None:
        self.operands: list[str] = []
        self._given: list[tuple[str, str]] = []
        takes_value, waiting = valued.split(), list(reversed(arguments))
        while waiting:
            word = waiting.pop()
            if word == "--" or (stop_at_operand and not word.startswith("-")):
                self.operands += [*([] if word == "--" else [word]), *reversed(waiting)]
                break
            if word.startswith("--"):
                name, equals, value = word.partition("=")
                self._given.append((name, waiting.pop() if name in takes_value and not equals and waiting else value))
            elif word.startswith("-") and word != "-":
                self._read_letters(word, takes_value, waiting)
            else:
                self.operands.append(word)

    def has(self, names: str) -> bool:
        return bool(self.values(names))

    def values(self, names: str) -> list[str]:
        return [value for name, value in self._given if name in names.split()]

    def _read_letters(self, word: str, takes_value: list[str], waiting: list[str]) -> None:
        for at, letter in enumerate(word[1:], start=2):
            if f"-{letter}" in takes_value:
                self._given.append((f"-{letter}", word[at:] or (waiting.pop() if waiting else "")))
                return
            self._given.append((f"-{letter}", ""))
