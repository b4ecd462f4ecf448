"""Finds the functions and classes that a patch changes, from git's hunk headers and the changed lines."""

import re
from collections import defaultdict

from teamgraph_core.indexing.limits import MAX_NAME_CHARS, MAX_SYMBOLS_PER_FILE
from teamgraph_core.quoting import unquote_path

_DRIVERS = {
    "python": "py pyi",
    "golang": "go",
    "rust": "rs",
    "java": "java",
    "kotlin": "kt",
    "csharp": "cs",
    "cpp": "c h cc cpp cxx hpp",
    "ruby": "rb",
    "php": "php",
    "teamgraph-script": "js jsx mjs cjs ts tsx mts cts",
}
"""The extensions that each of git's diff drivers finds hunk headers for."""
ATTRIBUTES = "".join(f"*.{each} diff={driver}\n" for driver, names in _DRIVERS.items() for each in names.split())
SUFFIXES = tuple(f".{each}" for names in _DRIVERS.values() for each in names.split())
# Git has no driver for JavaScript. Each line is a POSIX pattern, and one that starts with ! rules a line out.
SCRIPT_DRIVER = "diff.teamgraph-script.xfuncname=" + "\n".join(
    [
        r"!^[[:blank:]]*(if|else|for|while|switch|catch|return|await|super)[[:blank:](]",
        r"!^[[:blank:]].*=> *\{$",
        r"^((export|const|let|var|function|async|class|abstract|interface|type|enum)[ *].*)$",
        r"^[[:blank:]]{1,4}(([a-z]+ )*#?[A-Za-z_$][A-Za-z0-9_$]*(<.*>)?\(([^'`]*\).*\{)?)$",
    ]
)

_MODIFIERS = (
    r"(?:(?:export|default|pub(?:\([\w ]+\))?|async|unsafe|const|abstract|public|private|protected|internal|static"
    r"|final|sealed|data|open|override|suspend) )*"
)
_DEFINITION = re.compile(
    rf"[ \t]*(?:{_MODIFIERS}(?:def|class|fn|func|fun|function\*?|struct|enum|trait|interface|type|module|record) "
    r"(?:\([^()]*\) )?(?:self\.)?([A-Za-z_$][\w$]*)(?= ?[(<\[:{=;]|\s*$| (?:extends|implements|struct|interface)\b)"
    r"|(?:public|private|protected) [^=(]{0,200}?([A-Za-z_]\w*)\()"
    r"|(?:export )?(?:const|let|var) ([A-Za-z_$][\w$]*)"
)
_CALLABLE = re.compile(r"([A-Za-z_$][\w$]*)(?:<[^()]*>)? ?\(")
_DECORATION = re.compile(r"[ \t]*(?:@|#\[|///|/\*\*)")
_COMMIT = re.compile(r"[0-9a-f]{40,64}")


def changed_symbols(patches: str) -> dict[str, dict[str, list[str]]]:
    """Return the names by commit and path, given what `git diff-tree --stdin -p -U0` prints."""
    found: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
    commit = path = enclosing = ""
    in_hunk = is_decorated = False
    for line in patches.split("\n"):
        if in_hunk and line[:1] in ("+", "-"):
            code = line[1:400]
            if definition := _DEFINITION.match(code):
                # The header names the definition above, which the rest of this hunk is not part of.
                found[commit][path][definition[definition.lastindex or 0]] = None
                enclosing = ""
            elif enclosing and code.strip():
                is_decorated = is_decorated or bool(_DECORATION.match(code))
                if code[0] in " \t" and not is_decorated:
                    found[commit][path][enclosing] = None
                    enclosing = ""
        elif line.startswith("@@ "):
            in_hunk, is_decorated, enclosing = True, False, _name_in_header(line.partition(" @@")[2].strip())
        elif line.startswith("diff "):
            in_hunk = False
        elif line.startswith(("--- a/", "+++ b/", '--- "a/', '+++ "b/')):
            path = path_in_header(line[4:])
        elif _COMMIT.fullmatch(line):
            commit, in_hunk = line, False
    return {
        commit: {
            path: [name for name in names if len(name) <= MAX_NAME_CHARS][:MAX_SYMBOLS_PER_FILE]
            for path, names in files.items()
        }
        for commit, files in found.items()
    }


def path_in_header(name: str) -> str:
    """Return the path in what follows a patch's `+++`."""
    return unquote_path(name.rstrip("\t")).partition("/")[2]


def _name_in_header(header: str) -> str:
    found = _DEFINITION.match(header) or _CALLABLE.search(header)
    return found[found.lastindex or 0] if found else ""
