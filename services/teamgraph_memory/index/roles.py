"""What a file is for, as far as its path tells."""

import re
from enum import IntEnum
from functools import lru_cache


class Role(IntEnum):
    SOURCE = 0
    TEST = 1
    EXAMPLE = 2
    README = 3
    """A document on the project as a whole, such as how to install it or contribute."""
    DOCUMENT = 4
    CHANGELOG = 5
    TEMPLATE = 6
    """A template for issues or pull requests."""
    CI = 7
    CONFIGURATION = 8
    """Manifests, settings, lists of pinned versions and data."""
    COPY = 9
    """Vendored, generated, translated or declaration-only: it repeats what is written elsewhere."""


_TEST_PATH = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__|__mocks__|testdata)/|(?:^|/)(?:test_|conftest)[^/]*$"
    r"|(?:[._](?:test|spec)|Tests?)\.\w+$"
)
_PROSE = r"(?:\.(?:md|mdx|mdc|markdown|rst|txt|adoc|org|rdoc|textile)|(?:^|/)[A-Z_-]+)$"
_IS_PROSE = re.compile(rf"^(?!.*(?:CMakeLists|requirements|constraints)[^/]*\.txt$).*?{_PROSE}")
_PROSE_ROLES = {
    Role.CHANGELOG: r"(?:^|/)\.?(?:change[-_]?(?:logs?|s|sets?)|history|news|release(?:s|[-_]?notes)|what.?s.?new)\b",
    Role.README: r"^(?:\.github/|docs?/(?:\w+/)?|\w+/)?(?:readme|contributing|develop\w*|hacking|install\w*)\b[^/]*$",
}
_ROLES = {
    Role.TEMPLATE: r"(?:^|/)(?:issue|(?:pull|merge)_request|discussion)_templates?(?:/|\.md$|\.txt$|$)",
    Role.CI: r"^\.(?:github/(?:workflows|actions)|circleci|buildkite|ci)/|^ci/|^(?:jenkinsfile|\.?(?:gitlab-ci|travis|"
    r"appveyor|azure-pipelines|cirrus)\b[^/]*)$",
    Role.COPY: r"(?:^|/)(?:_?vendor(?:ed)?|third[-_]?party|c?extern)/"
    r"|\.(?:d\.ts|pyi|pot?|gen\.\w+|generated\.\w+)$",
    Role.EXAMPLE: r"^(?:(?!(?:src|app)/)[^/]+/)*(?:_?examples?|samples?|demos?|bench(?:es|marks?)?|fixtures?)/"
    r"|^docs?(?:_src)?/.*\.(?:py|[jt]sx?|go|rs|java)$",
    Role.DOCUMENT: r"^docs?/|\.ipynb$",
    Role.CONFIGURATION: r"\.(?:jsonc?|json5|ya?ml|toml|ini|cfg|conf|xml|csv|tsv|dat|txt|mod|properties|in|example)$"
    r"|(?:^|/)(?:\.[^/]+|makefile|justfile|dockerfile[^/]*|setup\.py|[\w-]+\.config\.\w+)$",
}


@lru_cache(maxsize=20_000)
def is_test(path: str) -> bool:
    return bool(_TEST_PATH.search(path))


@lru_cache(maxsize=50_000)
def role_of(path: str) -> Role:
    """Return the first role that fits the path."""
    role = _first_match(_ROLES, path, Role.SOURCE)
    if role in (Role.TEMPLATE, Role.CI):
        return role
    if is_test(path):
        return Role.TEST
    if role not in (Role.COPY, Role.EXAMPLE) and _IS_PROSE.match(path):
        return _first_match(_PROSE_ROLES, path, Role.DOCUMENT)
    return role


def _first_match(patterns: dict[Role, str], path: str, otherwise: Role) -> Role:
    return next((role for role, pattern in patterns.items() if re.search(pattern, path, re.IGNORECASE)), otherwise)
