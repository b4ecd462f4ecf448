"""`grep`, on RE2, so that no pattern can take long."""

import re
import time
from collections.abc import Callable, Iterator, Sequence

import re2

from teamgraph_core.errors import Invalid, TeamgraphError
from teamgraph_core.paths import matches_name, nfc
from teamgraph_core.redaction import redact
from teamgraph_experts.files.options import Options
from teamgraph_experts.files.view import FileView, split_lines

_TIMEOUT_S = 20


def grep(view: FileView, arguments: Sequence[str]) -> Iterator[str]:
    """Search recursively, and always show file names and line numbers, since those make a citation."""
    options = Options("grep", arguments, "rRnHIsiwvlcEFPe:m:A:B:C:", "include= exclude= exclude-dir=")
    operands = list(options.operands)
    if not (options.has("-e") or operands):
        raise Invalid("grep needs a pattern.")
    patterns = options.values("-e") or [operands.pop(0)]
    search = _compile([nfc(pattern) for pattern in patterns], options)
    deadline = time.monotonic() + _TIMEOUT_S
    for path in dict.fromkeys(path for operand in operands or ["."] for path in view.under(operand)):
        if time.monotonic() > deadline:
            yield f"[stopped at {path} after {_TIMEOUT_S} s: search a smaller folder]"
            return
        try:
            text = view.text(path) if _is_wanted(path, options) else ""
        except TeamgraphError:
            continue
        if options.has("-v") or search(text):
            yield from _format_matches(view, path, split_lines(redact(text)), search, options)


def _format_matches(
    view: FileView, path: str, lines: list[str], search: Callable[[str], object], options: Options
) -> list[str]:
    inverted = options.has("-v")
    hits = [row for row, line in enumerate(lines) if bool(search(line)) != inverted]
    hits = hits[: options.number("-m", default=len(hits))]
    if not hits:
        return []
    if options.has("-l", "-c"):
        return [f"{path}:{len(hits)}" if options.has("-c") else path]
    view.seen.add(path)
    before, after = options.number("-B", "-C", default=0), options.number("-A", "-C", default=0)
    separators: dict[int, str] = {}
    end = 0
    for hit in hits:
        start, end = max(end, hit - before), min(len(lines), hit + after + 1)
        separators |= dict.fromkeys(range(start, end), "-")
        separators[hit] = ":"
    return [f"{path}{separator}{row + 1}{separator}{lines[row]}" for row, separator in separators.items()]


def _is_wanted(path: str, options: Options) -> bool:
    *folders, name = path.split("/")
    return (
        any(matches_name(name, glob) for glob in options.values("--include") or ["*"])
        and not any(matches_name(name, glob) for glob in options.values("--exclude"))
        and not any(matches_name(folder, glob) for folder in folders for glob in options.values("--exclude-dir"))
    )


def _compile(patterns: Sequence[str], options: Options) -> Callable[[str], object]:
    if options.has("-F"):
        patterns = [re2.escape(pattern) for pattern in patterns]
    elif not options.has("-E", "-P"):
        patterns = [_to_extended(pattern) for pattern in patterns]
    combined = "|".join(f"(?:{pattern})" for pattern in patterns)
    settings = re2.Options()
    settings.case_sensitive, settings.log_errors = not options.has("-i"), False
    try:
        compiled = re2.compile(rf"(?m)\b(?:{combined})\b" if options.has("-w") else f"(?m){combined}", settings)
    except re2.error as error:
        raise Invalid(f"grep: the pattern is not valid ({error}). Use -F for plain text.") from None
    return lambda text: compiled.search(nfc(text))


def _to_extended(basic: str) -> str:
    """Translate grep's basic syntax, in which operators need a backslash and are literal without one."""
    translations = {rf"\{char}": char for char in "|(){}+?"} | {char: rf"\{char}" for char in "|(){}+?"}
    translations |= {r"\<": r"\b", r"\>": r"\b"}
    return re.sub(r"\\.|.", lambda token: translations.get(token[0], token[0]), basic)
