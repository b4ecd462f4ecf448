"""How a prompt is read: its boilerplate, its headline, its frames, and the paths and roles that it means."""

import pytest

from teamgraph_memory.index.roles import Role, role_of
from teamgraph_memory.search.parsing.query import Query
from teamgraph_memory.search.parsing.tracebacks import Frame, frames_in
from teamgraph_memory.search.retrieval.names import resolve_path

TITLE = "Totals are wrong since 2.1"


@pytest.mark.parametrize(
    "boilerplate",
    [
        "<!-- Please search\nthe tracker first -->",
        "### Expected behavior\n**To Reproduce**\n_No response_",
        "- [x] I have read the guide",
        "numpy==1.26.4\nrequests==2.31.0",
        "Package    Version 1.0\npandas     2.2.1\nzope.event 5.0",
        "├── react@18.2.0\n└── @types/node@20.1.0",
        '"vite": "^5.0.0",\n"vitest": "~1.2.0"',
        "github.com/spf13/cobra v1.8.0\ngolang.org/x/text v0.14.0 // indirect",
        "OS: Linux\npython: 3.11.2\npydap: None\nscipy: 1.7.3",
        "| node | 20.11.0 |\n| npm | 10.2.4 |",
        "https://example.com/screenshots/1.png",
    ],
)
def test_boilerplate_counts_for_nothing(boilerplate):
    assert (
        Query.parse(f"{TITLE}\r\n\r\n{boilerplate}\r\nThe cart rounds twice").text == f"{TITLE}\nThe cart rounds twice"
    )


@pytest.mark.parametrize(
    "line",
    [
        "It worked with 2.0 but not with 2.1",
        "total = rate(1.5)",
        "ValueError: rate 1.5 too high",
        "# round the total",
        "Expected: 10.50\nActual: 10.5",
        "the <!-- marker breaks it",
        "**The total is never shown to guests**",
    ],
)
def test_what_only_resembles_boilerplate_stays(line):
    assert Query.parse(f"{TITLE}\n{line}").text == f"{TITLE}\n{line}"


@pytest.mark.parametrize(
    ("text", "headline"),
    [
        ("Upgrade React 19.1\nand tell me what breaks", "Upgrade React 19.1"),
        ("# Cart totals are wrong\n## Steps\nAdd an item", "# Cart totals are wrong"),
        ("### Description\nCart totals are wrong\n### Steps\nAdd an item", "Cart totals are wrong"),
        ("Hey\nBug:\ncart totals are wrong\nSee below", "Hey Bug: cart totals are wrong"),
        ("Please look at https://example.com/ana/shop/blob/main/src/cart.py", "Please look at src/cart.py"),
        (
            'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    g()\nKeyError: no rate for 1',
            "KeyError: no rate for 1",
        ),
        ("numpy==1.26.4\nrequests==2.31.0\nwhy is the tax import slow\nit hangs", "why is the tax import slow"),
    ],
)
def test_the_headline_is_the_first_line_that_says_something(text, headline):
    assert Query.parse(text).headline.text == headline


@pytest.mark.parametrize(
    ("trace", "innermost"),
    [
        (
            'File "run.py", line 1, in <module>\nFile "/srv/my app/tax.py", line 7, in vat',
            ("/srv/my app/tax.py", 7, "vat"),
        ),
        (r'  File "C:\Users\ana\shop\tax.py", line 7, in vat', ("C:/Users/ana/shop/tax.py", 7, "vat")),
        ("File ~/shop/tax.py:7, in Table.vat(self)", ("~/shop/tax.py", 7, "vat")),
        ("shop/tax.py:7: in vat", ("shop/tax.py", 7, "vat")),
        ("  at async Cart.total (/app/cart.ts:9:3)\n  at /app/main.ts:1:1", ("/app/cart.ts", 9, "total")),
        (r"  at total (D:\my app\cart.js:9:3)", ("D:/my app/cart.js", 9, "total")),
        ("shop/cart.(*Cart).Total(0xc0, {0x1, 0x2})\n\t/src/cart/cart.go:9 +0x1d", ("/src/cart/cart.go", 9, "Total")),
        ("  3: shop::cart::total::h0123456789abcdef\n   at ./src/cart.rs:9:5", ("./src/cart.rs", 9, "total")),
        ("thread 'main' panicked at src/cart.rs:9:5:", ("src/cart.rs", 9, "")),
        ("\tat app//com.shop.Cart$Line.total(Cart.java:9)", ("com/shop/Cart.java", 9, "total")),
        ("src/cart.ts(9,3): error TS2322", ("src/cart.ts", 9, "")),
    ],
)
def test_the_innermost_frame_comes_first(trace, innermost):
    assert frames_in(trace)[0] == Frame(*innermost)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("/home/ana/work/src/shop/core/tax.py", ["src/shop/core/tax.py"]),
        ("C:/env/Lib/site-packages/shop/core/tax.py", ["src/shop/core/tax.py"]),
        ("/env/lib/python3.12/site-packages/rival/core/tax.py", []),
        ("/usr/lib/python3.12/tax.py", []),
        ("/app/node_modules/rival/tools/tax.py", []),
        ("/go/pkg/mod/example.com/shop@v1.2.0/tools/tax.py", ["tools/tax.py"]),
        ("/app/core/tax.py", ["src/shop/core/tax.py"]),
        ("/go/src/app/tools/tax.py", ["tools/tax.py"]),
        ("./tools/tax.py", ["tools/tax.py"]),
        ("tax.py", ["src/shop/core/tax.py", "tools/tax.py"]),
        ("/tmp/tax.py", []),
    ],
)
def test_a_path_from_another_machine_finds_its_file_and_no_namesake(written, meant):
    assert resolve_path(written, ["src/shop/core/tax.py", "tools/tax.py"]) == meant


@pytest.mark.parametrize(
    ("role", "paths"),
    [
        (Role.SOURCE, "src/history.py web/App.vue src/main/java/com/example/App.java db/schema.sql app/news/views.py"),
        (Role.SOURCE, "src/features/samples/list.ts app/issue_templates.py src/legacy/pay.ts"),
        (Role.TEST, "tests/test_tax.py src/cart.spec.ts cart_test.go"),
        (Role.README, "README.md CONTRIBUTING.rst backend/README.md"),
        (Role.DOCUMENT, "docs/tutorial/tax.rst deployment.md"),
        (Role.CHANGELOG, "CHANGES release-notes.md doc/whats-new.rst docs/changes/12.rst .changeset/one.md"),
        (Role.TEMPLATE, ".github/ISSUE_TEMPLATE/bug.yml .github/pull_request_template.md"),
        (Role.CI, ".github/workflows/test.yml .gitlab-ci.yml Jenkinsfile"),
        (Role.CONFIGURATION, "pyproject.toml requirements.txt vite.config.ts Dockerfile"),
        (Role.EXAMPLE, "examples/tax.py docs_src/tax.py"),
        (Role.COPY, "vendor/tax.go types/tax.d.ts locale/de.po client/sdk.gen.ts"),
    ],
)
def test_a_path_tells_the_role(role, paths):
    assert {path: role_of(path) for path in paths.split()} == dict.fromkeys(paths.split(), role)
