"""A chunk's title is true of its text."""

import pytest

from teamgraph_ingestion.parsing.parse import parse_file

LONG = "Plain words fill this section. " * 12


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"## Setup\nRun make.\n## Migrations\n{LONG}", [("Setup", 1), ("Migrations", 3)]),
        (f"## Setup\n## Migrations\n{LONG}", [("Setup", 1), ("Migrations", 2)]),
        (f"# Shop\nIt sells.\n## Migrations\n{LONG}", [("Shop", 1), ("Shop > Migrations", 3)]),
        (f"# Shop\n\n## Data\n### Migrations\n{LONG}", [("Shop > Data > Migrations", 1)]),
        (f"Shop\n====\n\nData\n----\n{LONG}", [("Shop > Data", 1)]),
        (f"A word first.\n# Shop\n{LONG}", [("", 1), ("Shop", 2)]),
        (f"## Setup\n{LONG}\n## Migrations\nRun alembic.", [("Setup", 1), ("Migrations", 3)]),
        ("# Shop\n## Setup\nRun make.\n## Migrations\nRun alembic.", [("Shop > Setup | Migrations", 1)]),
        ("# Shop\nIt sells.\n## Setup\nRun make.", [("Shop", 1)]),
        ("", []),
    ],
)
def test_a_title_names_only_headings_that_its_text_lies_under(text, expected):
    assert [(chunk.title, chunk.start_line) for chunk in parse_file("README.md", text).chunks] == expected


def test_every_piece_of_a_long_section_has_its_heading():
    chunks = parse_file("README.md", "## Setup\nRun make.\n## Migrations\n" + f"{LONG}\n\n" * 12).chunks
    assert len(chunks) > 2
    assert {chunk.title for chunk in chunks[1:]} == {"Migrations"}


def test_many_small_sections_share_chunks():
    text = "".join(f"## 1.{number}\nA fix.\n" for number in range(200))
    assert len(parse_file("CHANGES.md", text).chunks) < 20


def test_an_empty_decision_record_has_no_symbol():
    assert parse_file("docs/adr/0001-empty.md", "\n").symbols == []
