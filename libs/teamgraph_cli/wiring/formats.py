"""Our part of a file, in each format that clients use. Each raises ValueError for a file it cannot read."""

import contextlib
import re
import tomllib
from typing import NamedTuple, Protocol

import tomlkit

from teamgraph_cli.wiring import jsonc
from teamgraph_cli.wiring.entries import SERVER, Settings, merge_settings, subtract_settings
from teamgraph_core.workspace.setup_files import BEGIN, END


class Part(Protocol):
    def add(self, text: str) -> str: ...

    def remove(self, text: str) -> str:
        """Return the text without our part, which is empty when nothing else is in the file."""


class JsonPart(NamedTuple):
    settings: Settings

    def add(self, text: str) -> str:
        text = text if text.strip() else "{}\n"
        return jsonc.rewrite(text, merge_settings(jsonc.loads(text), self.settings))

    def remove(self, text: str) -> str:
        rest = jsonc.rewrite(text, subtract_settings(jsonc.loads(text), self.settings)) if text.strip() else text
        return "" if rest != text and rest.strip() == "{}" else rest


class TomlServer(NamedTuple):
    server: Settings

    def add(self, text: str) -> str:
        theirs = tomllib.loads(text)
        wanted = merge_settings(theirs, {"mcp_servers": {SERVER: self.server}})
        if wanted == theirs:
            return text
        with contextlib.suppress(tomllib.TOMLDecodeError):
            appended = _with_blank_line(text) + tomlkit.dumps({"mcp_servers": {SERVER: self.server}})
            if tomllib.loads(appended) == wanted:
                return appended
        # Our table is there already, or the servers are one inline table.
        document = tomlkit.parse(text)
        document.setdefault("mcp_servers", {}).setdefault(SERVER, {}).update(wanted["mcp_servers"][SERVER])
        return tomlkit.dumps(document)

    def remove(self, text: str) -> str:
        servers = tomllib.loads(text).get("mcp_servers")
        if not isinstance(servers, dict) or SERVER not in servers:
            return text
        # Comments above the next table count as part of ours, so ours is emptied and then loses its heading.
        document = tomlkit.parse(text)
        table = document.setdefault("mcp_servers", {})[SERVER]
        for key in list(table):
            del table[key]
        emptied = re.sub(rf"(?m)^\n?\[mcp_servers\.{SERVER}\]\n", "", tomlkit.dumps(document))
        if SERVER in tomllib.loads(emptied).get("mcp_servers", {}):
            del document.setdefault("mcp_servers", {})[SERVER]
            emptied = tomlkit.dumps(document)
        return emptied if emptied.strip() else ""


class MarkedBlock(NamedTuple):
    """Our block in a Markdown file. Lines that someone else put between its markers stay."""

    body: str

    def add(self, text: str) -> str:
        if found := self._find(text):
            return f"{text[: found.start()]}{BEGIN}\n{self.body}{self._foreign(found[1])}{END}\n{text[found.end() :]}"
        return f"{_with_blank_line(text)}{BEGIN}\n{self.body}{END}\n"

    def remove(self, text: str) -> str:
        if not (found := self._find(text)):
            return text
        before, after = text[: found.start()], self._foreign(found[1]) + text[found.end() :]
        return before + after if after or not before.endswith("\n\n") else before[:-1]

    def _foreign(self, inside: str) -> str:
        ours = set(filter(None, self.body.split("\n")))
        rest = "\n".join(line for line in inside.split("\n") if line not in ours).strip("\n")
        return f"\n{rest}\n" if rest else ""

    def _find(self, text: str) -> re.Match[str] | None:
        found = re.search(f"{BEGIN}(.*?){END}\n?", text, re.DOTALL)
        if (text.count(BEGIN), text.count(END)) != ((1, 1) if found else (0, 0)):
            raise ValueError(f"it should have one {BEGIN} followed by one {END}")
        return found


def _with_blank_line(text: str) -> str:
    return text.removesuffix("\n") + "\n\n" if text else ""
