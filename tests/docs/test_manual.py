import re
import shlex
import tomllib

import pytest
import typer

from teamgraph_cli.app import build
from teamgraph_contracts.policy.document import Policy
from tests.docs.references import FOLDER, ROOT, SOURCES, pages

MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


def test_the_references_match_the_code():
    assert [page.name for page, text in pages().items() if page.read_text() != text] == [], "run `make docs`"


def test_every_variable_that_the_code_names_is_in_the_reference():
    named = {name for file in SOURCES for name in re.findall(r"\bTEAMGRAPH_[A-Z_]*[A-Z]\b", file.read_text())}
    assert named - set(re.findall(r"(?m)^\| `(\w+)`", (FOLDER / "settings.md").read_text())) == set()


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/**/*.md") if f"({page.relative_to(ROOT)})" not in readme] == []


def test_every_variable_that_the_manual_names_exists():
    named = {name for page in MANUAL for name in re.findall(r"\bTEAMGRAPH_[A-Z_]*[A-Z]\b", page.read_text())}
    assert named - set(re.findall(r"(?m)^\| `(\w+)`", (FOLDER / "settings.md").read_text())) == set()


def test_the_code_points_only_to_pages_that_exist():
    # The demo's shop has docs of its own.
    files = [*(file for file in SOURCES if file.parent.name != "demo"), ROOT / "Makefile", ROOT / "deploy/up.sh"]
    named = {page for file in files for page in re.findall(r"\bdocs/[\w/-]+\.md", file.read_text())}
    assert [page for page in named if not (ROOT / page).exists()] == []


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@each_page
def test_example_policies_are_valid(page):
    for block in blocks(page, "toml"):
        content = tomllib.loads(block)
        # An excerpt may name roles that it does not show.
        for role in re.findall(r'"(\w+)"', " ".join(re.findall(r"\broles? = (\[.*?\]|\S+)", block))):
            content.setdefault("roles", {}).setdefault(role, {})
        Policy.parse(content)


@each_page
def test_example_commands_exist_with_their_options(page):
    script = re.sub(r" +# .*|\\\n", "", "".join(blocks(page, "sh")))
    in_blocks = re.findall(r"(?m)^ *(?:\w+=\S* )*teamgraph ((?:'[^']*'|.)*)", script)
    teamgraph = typer.main.get_command(build())
    for line in [*in_blocks, *re.findall(r"`teamgraph ([^`]+)`", page.read_text())]:
        command, words = teamgraph, shlex.split(line, comments=True)
        while words and words[0] in getattr(command, "commands", {}):
            command = command.commands[words.pop(0)]
        assert not hasattr(command, "commands") or all(word.startswith("--") for word in words), line
        known = {name for parameter in command.params for name in (*parameter.opts, *parameter.secondary_opts)}
        assert {word.partition("=")[0] for word in words if re.match(r"--\w", word)} <= known, line
