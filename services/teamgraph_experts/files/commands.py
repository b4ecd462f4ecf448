"""The read-only commands. Apart from git they are functions over the view, so no program runs at all."""

import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence

from teamgraph_core.errors import Invalid, TeamgraphError
from teamgraph_experts.files.find import find
from teamgraph_experts.files.grep import grep
from teamgraph_experts.files.history import git
from teamgraph_experts.files.options import Options
from teamgraph_experts.files.view import FileView, path_depth

MAX_OUTPUT_CHARS = 12_000
_MAX_LINE_CHARS = 500
_SHELL_OPERATORS = {"|", "||", "&&", "&", ";", "<", ">", ">>", "2>&1", "2>/dev/null"}


def run_command(view: FileView, line: str) -> str:
    """Run a command line and return its output. Raises a TeamgraphError that tells the model what is allowed."""
    try:
        name, *arguments = shlex.split(line) or [""]
    except ValueError as error:
        raise Invalid(f"The command cannot be read: {error}.") from None
    if name not in _COMMANDS:
        raise Invalid(f"{name[:80]!r} is not allowed. Allowed: {', '.join(_COMMANDS)}.")
    if _SHELL_OPERATORS.intersection(arguments) or "\0" in line:
        raise Invalid("There is no shell: give one command, with no pipe or redirection. Long output is cut for you.")
    return truncate(_COMMANDS[name](view, arguments))


def read_file(view: FileView, path: str, first_line: int = 1, last_line: int | None = None) -> str:
    lines = view.open(path)
    if not 1 <= first_line <= max(1, min(len(lines), last_line or first_line)):
        raise Invalid(f"{path} has lines 1 to {len(lines)}.")
    return truncate(_numbered(lines)[first_line - 1 : last_line])


def truncate(lines: Iterable[str]) -> str:
    kept: list[str] = []
    chars_left = MAX_OUTPUT_CHARS
    for line in lines:
        kept.append(line if len(line) <= _MAX_LINE_CHARS else f"{line[:_MAX_LINE_CHARS]} [line cut]")
        if (chars_left := chars_left - len(kept[-1]) - 1) < 0:
            kept[-1] = f"[cut at {MAX_OUTPUT_CHARS:,} characters: ask for less, or for later lines]"
            break
    return "\n".join(kept) or "(no output)"


def _numbered(lines: Sequence[str]) -> list[str]:
    return [f"{number}: {line}" for number, line in enumerate(lines, 1)]


def _each_file(view: FileView, operands: Sequence[str], show: Callable[[str], list[str]]) -> Iterator[str]:
    if not operands:
        raise Invalid("Name at least one file.")
    paths = [path for operand in operands for path in view.under(operand)]
    if len(paths) == 1:
        yield from show(paths[0])
        return
    for path in paths:
        try:
            yield from (f"==> {path} <==", *show(path))
        except TeamgraphError as error:
            yield error.message


def _cat(view: FileView, arguments: Sequence[str]) -> Iterator[str]:
    return _each_file(view, Options("cat", arguments, "n").operands, lambda path: _numbered(view.open(path)))


def _head(view: FileView, arguments: Sequence[str]) -> Iterator[str]:
    options = Options("head", arguments, "n:")
    count = options.number("-n", default=10)
    return _each_file(view, options.operands, lambda path: _numbered(view.open(path))[:count])


def _tail(view: FileView, arguments: Sequence[str]) -> Iterator[str]:
    options = Options("tail", arguments, "n:")
    count = options.number("-n", default=10)
    from_line = "".join(options.values("-n")).startswith("+")
    part = slice(max(0, count - 1), None) if from_line else slice(-count, None if count else 0)
    return _each_file(view, options.operands, lambda path: _numbered(view.open(path))[part])


def _wc(view: FileView, arguments: Sequence[str]) -> Iterator[str]:
    options = Options("wc", arguments, "lwc")

    def count(path: str) -> list[str]:
        text = view.text(path)
        counts = {"-l": text.count("\n"), "-w": len(text.split()), "-c": len(text.encode(errors="replace"))}
        return [" ".join([*(str(n) for name, n in counts.items() if options.has(name) or not options.given), path])]

    return (line for line in _each_file(view, options.operands, count) if not line.startswith("==> "))


def _ls(view: FileView, arguments: Sequence[str]) -> Iterator[str]:
    options = Options("ls", arguments, "1AaFhlR")
    for operand in options.operands or ["."]:
        depth = 1000 if options.has("-R") else path_depth(operand) + 1
        paths = (file.split("/") for file in view.under(operand))
        yield from dict.fromkeys("/".join(parts[:depth]) + ("/" if len(parts) > depth else "") for parts in paths)


_COMMANDS: dict[str, Callable[[FileView, Sequence[str]], Iterator[str]]] = {
    "grep": grep,
    "find": find,
    "cat": _cat,
    "ls": _ls,
    "head": _head,
    "tail": _tail,
    "wc": _wc,
    "git": git,
}
