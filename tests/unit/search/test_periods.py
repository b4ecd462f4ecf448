from datetime import UTC, datetime

import pytest

from teamgraph_memory.search.parsing.periods import periods_in

NOW = datetime(2025, 12, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        "May I delete the cache?",
        "Thanks. May we merge?",
        "MAY the client retry",
        "May 2 agents share a file?",
        "this may fail, and step 3 may hang",
        "March on with the refactoring",
        "August wrote the parser",
        "ask April or June",
        "the mail from August Meyer",
        "the fix in June's branch",
        "in august company",
    ],
)
def test_a_verb_name_or_adjective_is_no_month(text):
    assert periods_in(text, NOW) == []


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("what did we decide in May?", "2025-05-01"),
        ("what did we say in march about billing", "2025-03-01"),
        ("May I see what changed last August", "2025-08-01"),
        ("the outage on May 3", "2025-05-03"),
        ("the 3rd of may release", "2025-05-03"),
        ("on 12 march we moved", "2025-03-12"),
        ("May 2023 notes", "2023-05-01"),
        ("the October release", "2025-10-01"),
    ],
)
def test_a_month_is_read_where_it_is_a_date(text, start):
    assert datetime.fromtimestamp(periods_in(text, NOW)[-1].start_s, UTC).date().isoformat() == start
