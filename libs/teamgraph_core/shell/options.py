"""Splits a program's arguments into options and operands."""


class Options:
    """Arguments as `getopt` reads them. `with_value` lists the options that take a value, such as "-t --target"."""

    def __init__(self, arguments: list[str], with_value: str = "", *, stop_at_operand: bool = False) -> None:
        self.operands: list[str] = []
        self._options: list[tuple[str, str]] = []
        takes_value, remaining = with_value.split(), list(reversed(arguments))
        while remaining:
            word = remaining.pop()
            if word == "--" or (stop_at_operand and not word.startswith("-")):
                self.operands += [*([] if word == "--" else [word]), *reversed(remaining)]
                break
            if word.startswith("--"):
                name, equals, value = word.partition("=")
                if name in takes_value and not equals and remaining:
                    value = remaining.pop()
                self._options.append((name, value))
            elif word.startswith("-") and word != "-":
                self._read_short_options(word, takes_value, remaining)
            else:
                self.operands.append(word)

    def has(self, names: str) -> bool:
        return bool(self.values(names))

    def values(self, names: str) -> list[str]:
        return [value for name, value in self._options if name in names.split()]

    def last(self, names: str) -> str:
        """Return the value that was given last, or an empty string."""
        return "".join(self.values(names)[-1:])

    def _read_short_options(self, word: str, takes_value: list[str], remaining: list[str]) -> None:
        for index, char in enumerate(word[1:], start=2):
            if f"-{char}" in takes_value:
                self._options.append((f"-{char}", word[index:] or (remaining.pop() if remaining else "")))
                return
            self._options.append((f"-{char}", ""))
