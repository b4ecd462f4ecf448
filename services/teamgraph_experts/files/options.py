"""The allow-list of a command's options."""

import getopt
import re
from collections.abc import Sequence

from teamgraph_core.errors import Invalid


class Options:
    """Parses arguments as getopt does, and refuses every option that is not listed."""

    def __init__(self, command: str, arguments: Sequence[str], short: str, long: str = "") -> None:
        if "n:" in short:  # `-5` is short for `-n 5`.
            arguments = [re.sub(r"^-(\d+)$", r"-n\1", argument) for argument in arguments]
        try:
            self.given, self.operands = getopt.gnu_getopt(list(arguments), short, long.split())
        except getopt.GetoptError as error:
            allowed = [*(f"-{name}" for name in short.replace(":", "")), *(f"--{name}" for name in long.split())]
            raise Invalid(f"{command}: {error.msg}. Allowed: {' '.join(allowed) or 'no options'}") from None

    def has(self, *names: str) -> bool:
        return bool(self.values(*names))

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.given if name in names]

    def number(self, *names: str, default: int) -> int:
        return parse_count(self.values(*names)[-1]) if self.has(*names) else default


def parse_count(text: str) -> int:
    if not re.fullmatch(r"\+?[0-9]{1,9}", text):
        raise Invalid(f"{text[:40]!r} is not a whole number.")
    return int(text)
