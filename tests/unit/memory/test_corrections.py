import pytest

from teamgraph_contracts.operations.rules import ReviewComment
from teamgraph_memory.knowledge.capture.recurring import recurring_groups, scope_of
from teamgraph_memory.knowledge.capture.repeats import repeated_rule
from teamgraph_memory.knowledge.model.records import Rule
from tests.benchmarks.corrections.sets import labelled, titles

CORRECTIONS, OTHER_PROMPTS = labelled("development")


@pytest.mark.parametrize("text", CORRECTIONS)
def test_a_correction_becomes_one_proposal(text):
    assert len(titles(text)) == 1


@pytest.mark.parametrize("text", OTHER_PROMPTS)
def test_a_one_off_instruction_or_a_report_becomes_none(text):
    assert titles(text) == []


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("dude stop using os.path, pathlib only. third time I'm saying this", "Use pathlib, not os.path"),
        ("dude stop using os.path pathlib only third time im saying this", "Use pathlib, not os.path"),
        ("NO MORE INLINE STYLES!!!", "No inline styles"),
        ("ugh, don’t use fucking var. again.", "Do not use var"),
        ("I told you not to touch the generated client", "Do not touch the generated client"),
        ("you never run the tests before pushing", "Always run the tests before pushing"),
        ("you always add useless comments", "Do not add useless comments"),
        ("moment.js is banned", "moment.js is banned"),
        ("Never use `git push --force`, please", "Never use `git push --force`"),
    ],
)
def test_the_title_reads_as_a_rule(text, title):
    assert titles(text) == [title]


def test_only_a_persons_own_words_are_a_correction():
    assert titles("Stop using os.path", by_user=False) == []
    assert titles("> stop using os.path\n```\nno more print statements\n```") == []


@pytest.mark.parametrize(
    ("title", "repeats"),
    [("Use pathlib, not os.path", "paths"), ("Use uv", "uv"), ("Use pnpm, not npm", None), ("Never use uv", None)],
)
def test_a_correction_repeats_the_rule_that_says_the_same(title, repeats):
    known = {"paths": "Never use os.path; use pathlib", "uv": "Use uv for packages, never pip"}
    rules = [Rule(id=id, label="DesignRule", title=text) for id, text in known.items()]
    found = repeated_rule(title, rules, {"uv": 0.9} if "pnpm" in title else {})
    assert (found and found.id) == repeats


def comment(number, text, path=""):
    return ReviewComment(pull_request=f"#{number}", text=text, path=path)


def test_a_remark_recurs_only_across_pull_requests():
    numbers = [comment(1, "Please avoid magic numbers."), comment(2, "Avoid these magic numbers here.")]
    others = [
        *(comment(3, "Add a docstring to this function.", path) for path in ("a.py", "b.py")),
        *(comment(number, "Please fix this.") for number in (4, 5)),
        comment(6, "Use double quotes for strings."),
        comment(7, "Do not use double quotes for strings."),
    ]
    assert recurring_groups([*others, *numbers], None) == [numbers]


@pytest.mark.parametrize(
    ("paths", "scope"),
    [
        (["app/api/a.py", "app/api/v2/b.py"], ["app/api/**/*.py"]),
        (["web/a.ts", "docs/b.md"], ["**/*.{md,ts}"]),
        (["package.json", "package.json"], ["package.json"]),
        (["deploy/Dockerfile", "deploy/run.sh"], ["deploy"]),
        (["a.py", ""], []),
    ],
)
def test_a_recurring_remark_covers_files_like_those_commented_on(paths, scope):
    assert scope_of([comment(number, "Add a test", path) for number, path in enumerate(paths)]) == scope
