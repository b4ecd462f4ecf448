"""Finds the instruction files of agent clients in a repository, and the files that each of them applies to."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml

from teamgraph_cli.policy import INSTRUCTIONS_FILES
from teamgraph_cli.rules.instructions import included_paths, rules_in
from teamgraph_contracts.operations.rules import WrittenRule
from teamgraph_core.errors import Invalid
from teamgraph_core.paths import matches, require_usable_globs, selected, split_outside_braces
from teamgraph_core.workspace.git import run_git
from teamgraph_core.workspace.setup_files import without_instructions
from teamgraph_runtime.decoding import NotText, source_text

_FILES = (
    *(f"**/{name}" for name in (*INSTRUCTIONS_FILES, ".cursorrules")),
    "**/.cursor/rules/**/*.{mdc,md}",
    "**/.claude/rules/**/*.md",
    ".github/copilot-instructions.md",
    ".github/instructions/**/*.instructions.md",
    "!**/{node_modules,vendor,third_party,site-packages}",
)
_SETTINGS_FOLDER = re.compile(r"(?:^|/)\.(?:cursor|claude|github|gemini|codex)(?:/.*)?$")
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_GLOBS = re.compile(r"^(?:globs|paths|applyTo)[ \t]*:(.*(?:\n(?:[ \t]|-|\]).*)*)", re.MULTILINE)
_ALWAYS_APPLIES = re.compile(r"^alwaysApply[ \t]*:\s*true\b", re.MULTILINE | re.I)
_EVERY_FILE = {"*", "**", "**/*", "**/*.*", "*.*"}


def find_files(root: Path) -> list[Path]:
    """Return the instruction files that git does not ignore: outer ones first, and a file before the links to it."""
    listed = run_git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard").decode(errors="replace")
    names = {name for name in listed.split("\0") if name.endswith((".md", ".mdc", "rules")) and selected(name, _FILES)}
    files = [root / name for name in names if _is_file_inside(root / name, root)]
    return sorted(files, key=lambda file: (len(file.parts), file.is_symlink(), file))


def read_text(file: Path) -> str:
    """Return a file's text. Raises Invalid, naming the file."""
    try:
        return source_text(file.read_bytes())
    except OSError as error:
        raise Invalid(f"{file} cannot be read: {error.strerror}.") from error
    except NotText as error:
        raise Invalid(f"{file} is not a text file. If it is an archive, unpack it first.") from error


class InstructionReader:
    """Reads files and those that they include. A file is read once for each scope that it is given."""

    def __init__(self, root: Path) -> None:
        self.notices: list[str] = []
        self._root = root
        self._read: set[tuple[Path, tuple[str, ...]]] = set()

    def rules(self, file: Path, text: str, inherited: Sequence[str] | None = None) -> Iterator[WrittenRule]:
        name = file.relative_to(self._root).as_posix() if file.is_relative_to(self._root) else file.name
        front = _FRONT_MATTER.match(text)
        try:
            paths = _scope(name, front[1] if front else "") if inherited is None else list(inherited)
        except Invalid as error:
            self.notices.append(f"Left out {error.message}.")
            return
        if (file.resolve(), tuple(paths)) in self._read:
            return
        self._read.add((file.resolve(), tuple(paths)))
        # Blank lines stand in for the front matter, so that line numbers stay right.
        body = without_instructions("\n" * front[0].count("\n") + text[front.end() :] if front else text)
        for rule in rules_in(body):
            severity = "must" if rule.is_strict else "should"
            source = f"{name}:{rule.line}"
            yield WrittenRule(title=rule.title, detail=rule.detail, severity=severity, paths=paths, source=source)
        for included in included_paths(body):
            target = (file.parent / included).resolve()
            if target.suffix in (".md", ".mdc", ".txt", "") and _is_file_inside(target, self._root):
                yield from self.rules(target, read_text(target), paths)


def _is_file_inside(file: Path, root: Path) -> bool:
    return file.is_file() and file.resolve().is_relative_to(root)


def _scope(name: str, front_matter: str) -> list[str]:
    """Return the globs of a file's front matter below the folder that the file speaks for, or else that folder."""
    is_clients_own = any(matches(name, glob) for glob in _FILES[:-1])
    folder = _SETTINGS_FOLDER.sub("", posixpath.dirname(name)) if is_clients_own else ""
    globs = [] if _ALWAYS_APPLIES.search(front_matter) else _globs(front_matter)
    if _EVERY_FILE.intersection(globs) or all(glob.startswith("!") for glob in globs):
        excluded = [glob for glob in globs if glob.startswith("!")]
        globs = ["**", *excluded] if excluded else []
    require_usable_globs(name, globs)
    if not folder:
        return globs
    return [_below(folder, glob) for glob in globs] or [folder]


def _globs(front_matter: str) -> list[str]:
    """Read the globs. Cursor writes them bare, as in `globs: *.ts,*.tsx`, which is not valid YAML."""
    if not (found := _GLOBS.search(front_matter)):
        return []
    try:
        value = yaml.load(found[1], yaml.BaseLoader)
    except yaml.YAMLError:
        bare = re.sub(r"(?m)^\s*- |\s#.*", "", found[1]).strip()
        value = (bare[1:-1] if bare.startswith("[") and bare.endswith("]") else bare).splitlines()
    items = value if isinstance(value, list) else [value] if isinstance(value, str) else [found[1]] if value else []
    globs = (glob.strip().strip("\"'") for item in items for glob in split_outside_braces(str(item)))
    return [glob for glob in globs if glob not in ("", "null")]


def _below(folder: str, glob: str) -> str:
    negation, pattern = ("!", glob[1:]) if glob.startswith("!") else ("", glob)
    if pattern.startswith(f"{folder}/"):
        return glob
    any_depth = "**/" if "/" not in pattern and "*" in pattern and pattern != "**" else ""
    return f"{negation}{folder}/{any_depth}{pattern.removeprefix('./').lstrip('/')}"
