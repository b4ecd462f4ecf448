import subprocess

import pytest

from teamgraph_cli.rules.instructions import rules_in
from teamgraph_cli.rules.sources import read_sources
from teamgraph_core.errors import Invalid, NotFound
from teamgraph_core.workspace.setup_files import BEGIN, END, INSTRUCTIONS

GUIDE = f"""\
# Shop

This is a shop. It sells things.

## Commands

| Command | What |
|---|---|
| `make test` | Always runs the tests |

- Run tests: `make test`
- `make lint` - Check the style

```sh
# Never run this
```

## Code

- Use **uv**, not pip. It is faster.
- Keep `__init__.py` empty, since importing
  it must be cheap
- The API lives in `app/api`.

Never:
- edit `client/` by hand
- Don't push to main

When writing migrations:
1. Always add a downgrade

### Things to avoid
- Global state

## Pull requests

Every pull request must include:
- a changelog entry

<!-- Never mind this. -->
{BEGIN}
{INSTRUCTIONS}{END}
"""
RULES = [
    (20, "Use uv, not pip"),
    (21, "Keep `__init__.py` empty, since importing it must be cheap"),
    (26, "Never: edit `client/` by hand"),
    (27, "Don't push to main"),
    (30, "When writing migrations: Always add a downgrade"),
    (33, "Things to avoid: Global state"),
    (38, "Every pull request must include: a changelog entry"),
]


@pytest.fixture
def read(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)

    def read(files, *given):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sources(tmp_path, [tmp_path / name for name in given])

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_rules_keep_their_context_and_line_and_nothing_else_is_one(read, encoding, line_end):
    rules = read({"AGENTS.md": GUIDE.replace("\n", line_end).encode(encoding)}).rules
    assert [(rule.source, rule.title) for rule in rules] == [(f"AGENTS.md:{line}", title) for line, title in RULES]
    assert (rules[0].detail, rules[0].severity) == ("Under 'Code'. Use uv, not pip. It is faster.", "should")
    assert rules[2].severity == "must"


@pytest.mark.parametrize(
    ("markdown", "titles"),
    [
        ("Use tabs\nPrefer small functions\n", ["Use tabs", "Prefer small functions"]),
        ("<rules>\n- Never log tokens\n</rules>\n", ["Never log tokens"]),
        ("- ❌ Inline styles\n- ✅ Use CSS modules\n", ["Avoid: Inline styles", "Use CSS modules"]),
        ("## Do's and Don'ts\n- Use hooks\n", ["Use hooks"]),
        ("- **Never**\n  - commit secrets\n- Write tests first\n", ["Never: commit secrets", "Write tests first"]),
        ("## Never\n- commit secrets\n\nAlways:\n- sign commits\n", ["Never: commit secrets", "Always: sign commits"]),
        ("- Avoid sleeps in tests. Instead:\n  - Use an event\n", ["Avoid sleeps in tests"]),
        ("## Naming\n- snake_case for functions\n", ["snake_case for functions"]),
        ("## Never commit to main\n\nIt is protected.\n", ["Never commit to main"]),
        ("- <b>Never</b> use <div> as a button <!-- why -->\n", ["Never use <div> as a button"]),
        ("## Setup\n1. Create a database\n2. Run the server\n", []),
    ],
)
def test_the_ways_in_which_people_lay_out_rules(markdown, titles):
    assert [rule.title for rule in rules_in(markdown)] == titles


@pytest.mark.parametrize(
    ("name", "front_matter", "paths"),
    [
        ("api/CLAUDE.md", "", ["api"]),
        (".claude/CLAUDE.md", "", []),
        (".cursorrules", "", []),
        (".github/copilot-instructions.md", "", []),
        (".cursor/rules/a.mdc", "description: Use: this\nglobs: *.ts,src/*.{js,jsx}", ["*.ts", "src/*.{js,jsx}"]),
        (".cursor/rules/a.mdc", "globs: [**/*.py, docs/**]", ["**/*.py", "docs/**"]),
        (".cursor/rules/a.mdc", 'globs: "*.ts", "*.tsx"', ["*.ts", "*.tsx"]),
        (".cursor/rules/a.mdc", "globs: {a,b}/*.py", ["{a,b}/*.py"]),
        (".cursor/rules/a.mdc", "globs:\nalwaysApply: false", []),
        (".cursor/rules/a.mdc", "globs: *.ts\nalwaysApply: true", []),
        ("web/.cursor/rules/ui/a.mdc", "globs: *.tsx, src/**", ["web/**/*.tsx", "web/src/**"]),
        ("web/.cursor/rules/a.mdc", "globs: **/*", ["web"]),
        (".claude/rules/a.md", 'paths:\n  - "src/**/*.py"\n  - "!src/gen"', ["src/**/*.py", "!src/gen"]),
        (".claude/rules/a.md", "paths:\n- **/*.go\n- cmd", ["**/*.go", "cmd"]),
        (".github/instructions/a.instructions.md", "applyTo: '**/*.rb,**/*.erb'", ["**/*.rb", "**/*.erb"]),
    ],
)
def test_a_rule_has_the_scope_of_its_file(read, name, front_matter, paths):
    text = f"---\n{front_matter}\n---\n" if front_matter else ""
    (rule,) = read({name: f"{text}- Never log tokens\n"}).rules
    assert (rule.paths, rule.source) == (paths, f"{name}:{len(text.splitlines()) + 1}")


def test_includes_and_links_are_read_once_and_only_inside_the_repository(read, tmp_path, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "private.md"
    outside.write_text("- Never read me")
    (tmp_path / "GEMINI.md").symlink_to("AGENTS.md")
    (tmp_path / ".cursorrules").symlink_to(outside)
    files = {
        "AGENTS.md": "- Never log tokens\n",
        "CLAUDE.md": f"@AGENTS.md\n\nAlso @{outside} and `@docs/db.md`.\n",
        "db/CLAUDE.md": "See @../docs/db.md.\n",
        "docs/db.md": "@db.md\n- Name every index\n",
        ".gitignore": "build\n",
        "build/AGENTS.md": "- Never mind the build\n",
    }
    assert [(rule.source, rule.paths) for rule in read(files).rules] == [("AGENTS.md:1", []), ("docs/db.md:2", ["db"])]


def test_what_cannot_be_read_is_named(read):
    with pytest.raises(NotFound, match=r"has no AGENTS\.md"):
        read({})
    with pytest.raises(Invalid, match=r"absent\.md cannot be read"):
        read({}, "absent.md")
    sources = read({".claude/rules/a.md": "---\npaths: ../x\n---\n- Never log tokens"})
    assert (sources.rules, "a.md: '../x' leaves the repository" in sources.notices[0]) == ([], True)
