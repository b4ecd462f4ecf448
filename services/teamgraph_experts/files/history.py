"""`git log`, `show`, `diff` and `blame`, narrowed to the paths that the view permits."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from teamgraph_core.errors import Invalid, NotFound
from teamgraph_core.redaction import redact
from teamgraph_experts.files.options import Options
from teamgraph_experts.files.repository import MOST_BYTES, names_in
from teamgraph_experts.files.view import View, lines_of, plain, text_of
from teamgraph_runtime.decoding import source_text

_DISPLAY = "patch stat numstat name-only name-status"
_OPTIONS = {
    "log": (
        "pswU:n:S:G:i",
        f"{_DISPLAY} oneline max-count= since= until= author= grep= no-merges first-parent reverse",
    ),
    "show": ("pswU:", f"{_DISPLAY} oneline"),
    "diff": ("pswU:", f"{_DISPLAY} cached staged"),
    "blame": ("wL:", ""),
}
_DISPLAY_OPTIONS = {"-p", "-s", "-U", "-w", "--oneline", *(f"--{name}" for name in _DISPLAY.split())}
_SAFE = ("--no-ext-diff", "--no-textconv", "--no-renames", "--no-color", "--ignore-submodules=all")
_REVISION = re.compile(r"\w[\w/@~^-]*(?:\.[\w/@~^-]+)*")
# Left alone, `show` would list a merge's paths against all parents, and then show its statistics against the first.
_DEFAULTS = {"log": ["-n20"], "show": ["--diff-merges=first-parent"], "diff": []}
_MOST_PATHSPECS = 1000


def git(view: View, arguments: Sequence[str]) -> Iterator[str]:
    verb, *rest = arguments or [""]
    if verb not in _OPTIONS:
        raise Invalid(f"git {verb} is not allowed. Allowed: {', '.join(f'git {verb}' for verb in _OPTIONS)}")
    if not (view.repository.root / ".git").exists():
        raise Invalid("This project is not a git repository.")
    options = Options(f"git {verb}", rest, *_OPTIONS[verb])
    if verb == "show" and len(options.operands) == 1 and ":" in options.operands[0]:
        return iter(_old_file(view, *options.operands[0].split(":", 1)))
    revisions = [operand for operand in options.operands if _names_commits(view, operand)]
    paths = [plain(operand) or "." for operand in options.operands if operand not in revisions]
    if verb == "blame":
        return _blame(view, options, revisions, paths)
    return iter(_changes(view, verb, options, revisions, paths))


def _names_commits(view: View, operand: str) -> bool:
    """Only commits count: a blob or a tree, named by its hash, has no path to check."""
    ends = [end for end in re.split(r"\.\.\.?", operand) if end]
    if not 0 < len(ends) <= 2 or not all(map(_REVISION.fullmatch, ends)) or operand.startswith("../"):
        return False
    try:
        return all(view.repository.run("rev-parse", "--verify", "--quiet", f"{end}^{{commit}}") for end in ends)
    except Invalid:
        return False


def _old_file(view: View, revision: str, path: str) -> list[str]:
    if not _names_commits(view, revision) or not view.scope.permits(path := plain(path)):
        raise NotFound(f"{revision}:{path}: no such commit, or no such file among those you may read.")
    return lines_of(redact(text_of(path, view.repository.run("cat-file", "blob", f"{revision}:{path}"))))


def _changes(view: View, verb: str, options: Options, revisions: list[str], paths: list[str]) -> list[str]:
    """Ask first which paths the command would show, and then run it on the permitted ones alone."""
    command = [verb, *_SAFE, *_DEFAULTS[verb], *_spelt(options, display=False), *revisions]
    pathspecs = [f":(top){path}" if path != "." else path for path in paths]
    listing = view.repository.run(*command, "--name-only", "--format=", "-z", "--", *pathspecs)
    touched = names_in(listing)
    permitted = [path for path in touched if view.scope.permits(path)]
    if not permitted:
        return []
    if permitted != touched or len(listing) == MOST_BYTES:
        pathspecs = [f":(literal){path}" for path in permitted[:_MOST_PATHSPECS]]
    shown = view.repository.run(*command, "--format=medium", *_spelt(options, display=True), "--", *pathspecs)
    return lines_of(redact(source_text(shown)))


def _spelt(options: Options, *, display: bool) -> list[str]:
    # A value is joined to its option, so that git cannot read it as another.
    return [
        f"{name}={value}" if name.startswith("--") and value else f"{name}{value}"
        for name, value in options.given
        if (name in _DISPLAY_OPTIONS) == display and (value or not _takes_value(name))
    ]


def _takes_value(name: str) -> bool:
    short, long = _OPTIONS["log"]
    return f"{name[2:]}=" in long if name.startswith("--") else f"{name[1]}:" in short


def _blame(view: View, options: Options, revisions: list[str], paths: list[str]) -> Iterator[str]:
    """Git's own layout would name the files that lines came from, and could show part of a secret."""
    if len(paths) != 1 or len(revisions) > 1:
        raise Invalid("git blame takes one file, and at most one commit.")
    lines = _old_file(view, revisions[0], paths[0]) if revisions else view.open(paths[0])
    ranges = [f"-L{span}" for span in options.values("-L") if span]
    command = ["blame", "--line-porcelain", "--no-textconv", *["-w"] * options.has("-w"), *ranges, *revisions]
    report = view.repository.run(*command, "--", paths[0]).decode(errors="replace")
    entry = r"(?m)^([0-9a-f]{8})[0-9a-f]+ \d+ (\d+).*\nauthor (.*)\n.*\nauthor-time (\d+)"
    for commit, row, author, seconds in re.findall(entry, report):
        day = datetime.fromtimestamp(int(seconds), UTC).date()
        yield f"{commit} {author} {day} {row}: {''.join(lines[int(row) - 1 : int(row)])}"
