import pytest

from teamgraph_memory.search.parsing.questions import expects_answer


@pytest.mark.parametrize(
    "text",
    [
        "add an archived flag to items",
        "ok, now paginate the users list",
        "please look into it",
        "how do we round invoices",
        "can you bump pydantic",
        "The build is red. Any idea?",
        "端口是多少？",
    ],
)
def test_questions_and_requests_expect_an_answer(text):
    assert expects_answer(text)


@pytest.mark.parametrize(
    "text",
    [
        "no redis",
        "Refunds take three days",
        "Yesterday the audit moved to Friday",
        "When the cache is cold, logins are slow",
        "Do not touch the ledger",
        "use the replica for reports",
        "Build is at https://ci.example.com/?job=1",
    ],
)
def test_statements_and_lasting_instructions_do_not(text):
    assert not expects_answer(text)
