"""What a command prints, where its own words tell that."""

import re

from teamgraph_hook.guard.shell.expansion import UNKNOWN

_ESCAPES = {"\\n": "\n", "\\t": "\t", "\\\\": "\\", "%%": "%"}


def printed_by(words: list[str], stdin: str | None) -> str:
    """Return the output of `echo`, `printf` or `cat`. What cannot be told is `UNKNOWN`."""
    program, *arguments = words or [""]
    if program == "echo":
        return _echo(arguments)
    if program == "printf" and (operands := arguments[1:] if arguments[:1] == ["--"] else arguments):
        return _printf(operands[0], operands[1:])
    if program == "cat" and stdin:
        return stdin if arguments in ([], ["-"]) else UNKNOWN + stdin
    return UNKNOWN


def _echo(arguments: list[str]) -> str:
    flags = ""
    while arguments and arguments[0] in ("-n", "-e", "-E", "-ne", "-en"):
        flags, arguments = flags + arguments[0], arguments[1:]
    text = " ".join(arguments)
    if "e" in flags:
        text = re.sub(r"\\.", lambda escape: _ESCAPES.get(escape[0], UNKNOWN), text)
    return text if "n" in flags else f"{text}\n"


def _printf(template: str, values: list[str]) -> str:
    remaining = list(reversed(values))

    def fill(directive: re.Match[str]) -> str:
        if directive[0] in _ESCAPES or directive[0].startswith("\\"):
            return _ESCAPES.get(directive[0], UNKNOWN)
        value = remaining.pop() if remaining else ""
        return value if directive[0] in ("%s", "%d") else UNKNOWN

    rounds = []
    while True:
        count = len(remaining)
        rounds.append(re.sub(r"\\.|%[-+ #.\d]*.", fill, template))
        if len(remaining) in (0, count):
            return "".join(rounds)
