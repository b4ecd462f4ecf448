"""`git log`, `show`, `diff` and `blame`, narrowed to the paths that the view permits."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from teamgraph_core.errors import Invalid, NotFound
from teamgraph_core.redaction import redact
from teamgraph_experts.files.options import Options
from teamgraph_experts.files.repository import MAX_OUTPUT_BYTES, split_names
from teamgraph_experts.files.view import FileView, file_text, relative_path, split_lines
from teamgraph_runtime.decoding import decode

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
_SAFE_FLAGS = ("--no-ext-diff", "--no-textconv", "--no-renames", "--no-color", "--ignore-submodules=all")
_REVISION = re.compile(r"\w[\w/@~^-]*(?:\.[\w/@~^-]+)*")
# By default, `show` would list a merge's paths against all parents, and then show its statistics against the first.
_DEFAULTS = {"log": ["-n20"], "show": ["--diff-merges=first-parent"], "diff": []}
_MAX_PATHSPECS = 1000


def git(view: FileView, arguments: Sequence[str]) -> Iterator[str]:
    subcommand, *rest = arguments or [""]
    if subcommand not in _OPTIONS:
        raise Invalid(f"git {subcommand} is not allowed. Allowed: {', '.join(f'git {name}' for name in _OPTIONS)}")
    if not (view.repository.root / ".git").exists():
        raise Invalid("This project is not a git repository.")
    options = Options(f"git {subcommand}", rest, *_OPTIONS[subcommand])
    if subcommand == "show" and len(options.operands) == 1 and ":" in options.operands[0]:
        return iter(_file_at_revision(view, *options.operands[0].split(":", 1)))
    revisions = [operand for operand in options.operands if _is_revision(view, operand)]
    paths = [relative_path(operand) or "." for operand in options.operands if operand not in revisions]
    if subcommand == "blame":
        return _blame(view, options, revisions, paths)
    return iter(_changes(view, subcommand, options, revisions, paths))


def _is_revision(view: FileView, operand: str) -> bool:
    """Return whether an operand is a commit or a range of them. A blob or a tree would have no path to check."""
    ends = [end for end in re.split(r"\.\.\.?", operand) if end]
    if not 0 < len(ends) <= 2 or not all(map(_REVISION.fullmatch, ends)) or operand.startswith("../"):
        return False
    try:
        return all(view.repository.run("rev-parse", "--verify", "--quiet", f"{end}^{{commit}}") for end in ends)
    except Invalid:
        return False


def _file_at_revision(view: FileView, revision: str, path: str) -> list[str]:
    if not _is_revision(view, revision) or not view.scope.permits(path := relative_path(path)):
        raise NotFound(f"{revision}:{path}: no such commit, or no such file among those you may read.")
    return split_lines(redact(file_text(path, view.repository.run("cat-file", "blob", f"{revision}:{path}"))))


def _changes(view: FileView, subcommand: str, options: Options, revisions: list[str], paths: list[str]) -> list[str]:
    """Ask first which paths the command would show, and then run it on the permitted ones alone."""
    command = [subcommand, *_SAFE_FLAGS, *_DEFAULTS[subcommand], *_git_options(options, display=False), *revisions]
    pathspecs = [f":(top){path}" if path != "." else path for path in paths]
    listing = view.repository.run(*command, "--name-only", "--format=", "-z", "--", *pathspecs)
    touched = split_names(listing)
    permitted = [path for path in touched if view.scope.permits(path)]
    if not permitted:
        return []
    if permitted != touched or len(listing) == MAX_OUTPUT_BYTES:
        pathspecs = [f":(literal){path}" for path in permitted[:_MAX_PATHSPECS]]
    shown = view.repository.run(*command, "--format=medium", *_git_options(options, display=True), "--", *pathspecs)
    return split_lines(redact(re.sub(r"\r\n?", "\n", decode(shown))))


def _git_options(options: Options, *, display: bool) -> list[str]:
    # A value is joined to its option, so that git cannot read it as another.
    return [
        f"{name}={value}" if name.startswith("--") and value else f"{name}{value}"
        for name, value in options.given
        if (name in _DISPLAY_OPTIONS) == display and (value or not _takes_value(name))
    ]


def _takes_value(name: str) -> bool:
    short, long = _OPTIONS["log"]
    return f"{name[2:]}=" in long if name.startswith("--") else f"{name[1]}:" in short


def _blame(view: FileView, options: Options, revisions: list[str], paths: list[str]) -> Iterator[str]:
    """Format the blame here, because git's output names the files that lines came from, and may show a secret."""
    if len(paths) != 1 or len(revisions) > 1:
        raise Invalid("git blame takes one file, and at most one commit.")
    lines = _file_at_revision(view, revisions[0], paths[0]) if revisions else view.open(paths[0])
    ranges = [f"-L{span}" for span in options.values("-L") if span]
    whitespace = ["-w"] if options.has("-w") else []
    command = ["blame", "--line-porcelain", "--no-textconv", *whitespace, *ranges, *revisions]
    report = view.repository.run(*command, "--", paths[0]).decode(errors="replace")
    entry = r"(?m)^([0-9a-f]{8})[0-9a-f]+ \d+ (\d+).*\nauthor (.*)\n.*\nauthor-time (\d+)"
    for commit, row, author, seconds in re.findall(entry, report):
        day = datetime.fromtimestamp(int(seconds), UTC).date()
        yield f"{commit} {author} {day} {row}: {''.join(lines[int(row) - 1 : int(row)])}"
