import pytest

from teamgraph_contracts.parsed import SELF, UNKNOWN
from teamgraph_core.mentions import code_mentions
from teamgraph_ingestion.parsing.chunking import MAX_BYTES
from teamgraph_ingestion.parsing.parse import parse_file
from tests.ingestion.samples import PROGRAMS


def method(number):
    return (
        f"    # About step {number}.\n    @traced\n    def step_{number}(self):\n" + "        self.work()\n" * 12 + "\n"
    )


LONG_CLASS = "import os\n\n\nclass Pipeline:\n" + "".join(map(method, range(20)))


@pytest.mark.parametrize("language", PROGRAMS)
def test_every_language_yields_its_definitions_imports_and_calls(language):
    files = [parse_file(path, text) for path, text in PROGRAMS[language].items()]

    assert {"tax", "total", "checkout"} <= {name for file in files for chunk in file.chunks for name in chunk.symbols}
    assert {"tax", "total"} <= {call.name for file in files for call in file.calls if call.caller.endswith("checkout")}
    assert any(file.imports for file in files)


def test_a_long_class_is_cut_between_methods_which_keep_their_comments():
    chunks = parse_file("pipeline.py", LONG_CLASS).chunks

    assert len(chunks) > 3
    assert chunks[0].symbols[:2] == ("Pipeline", "step_0")
    assert all(chunk.text.startswith("    # About step") and chunk.title == "Pipeline" for chunk in chunks[1:])


def test_a_chunk_states_the_lines_that_it_holds():
    lines = LONG_CLASS.split("\n")

    chunks = parse_file("pipeline.py", LONG_CLASS).chunks
    assert chunks
    for chunk in chunks:
        assert chunk.text == "\n".join(lines[chunk.start_line - 1 : chunk.end_line])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("deep.py", "x = " + "(" * 5000 + ")" * 5000),
        ("chain.js", "a" + ".b()" * 5000),
        ("nested.rb", "def a\n" * 2000),
        ("line.json", "é" * 50_000),
        ("table.c", "int a[] = {" + "1," * 5000 + "};"),
        ("stars.md", "*" * 50_000 + "\n" + "# a\n" * 500),
        ("broken.go", 'func ( {{ \x00 "\n' * 500),
        ("empty.py", ""),
        ("empty.md", ""),
    ],
    ids=lambda value: value[:12],
)
def test_awkward_text_is_chunked_whole_and_within_the_limit(path, text):
    chunks = parse_file(path, text).chunks

    assert "".join("".join(chunk.text for chunk in chunks).split()) == "".join(text.split())
    assert all(len(chunk.text.encode()) <= MAX_BYTES for chunk in chunks)


def test_definitions_around_a_syntax_error_are_found():
    parsed = parse_file("a.py", "def before():\n    pass\n\nx = = 3\n\ndef after():\n    pass\n")

    assert [symbol.name for symbol in parsed.symbols] == ["before", "after"]


def test_a_receiver_is_replaced_by_its_stated_type():
    text = (
        "class Shop(Base):\n    def __init__(self, store: Store):\n        self.store = store\n"
        "    def sell(self, client, tax):\n        self.store.take()\n        self.log()\n"
        "        client.send()\n        tax()\n        os.path.join()\n"
    )
    parsed = parse_file("shop.py", text)

    assert parsed.symbols[0].bases == ("Base",)
    assert {(call.receiver, call.name) for call in parsed.calls} == {
        ("Store", "take"),
        (SELF, "log"),
        (UNKNOWN, "send"),
        ("os.path", "join"),
    }


def test_markdown_is_cut_by_section_and_names_its_code_concepts_and_decision():
    filler = "Plain words fill this section. " * 12
    text = (
        f"--- \nlayout: page\n--- \n# Round half-even\nStatus: Accepted\n{filler}\n"
        f"## Context\n`round_invoice` in src/billing.py:12 does it.\n```sh\n# not a heading\n```\n{filler}\n\n"
        f"Terms\n-----\n- **Minor unit**: a cent.\n{filler}\n"
    )
    parsed = parse_file("docs/adr/0007-rounding.md", text)

    titles = ["Round half-even", "Round half-even > Context", "Round half-even > Terms"]
    assert [chunk.title for chunk in parsed.chunks] == titles
    assert parsed.chunks[1].mentions == ("round_invoice", "src/billing.py")
    assert [(symbol.label, symbol.name) for symbol in parsed.symbols] == [
        ("ADR", "Round half-even"),
        ("Concept", "Minor unit"),
    ]


def test_ordinary_words_and_addresses_are_not_mentions():
    text = "The tax is due, e.g. at https://example.com/pay.py. See `tax`, total(), Cart::add, TaxRate and limits.py."

    assert code_mentions(text) == ["tax", "total", "Cart::add", "TaxRate", "limits.py"]
