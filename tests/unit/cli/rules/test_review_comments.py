import json

import pytest

from teamgraph_cli.rules.review_comments import read_comments
from teamgraph_core.errors import Invalid


def github(body, login="dana", **more):
    url = "https://api.github.com/repos/o/r/pulls/7"
    return {"body": body, "path": "app/a.py", "user": {"login": login}, "pull_request_url": url, **more}


def gitlab(body, **more):
    place = {"noteable_iid": 7, "noteable_type": "MergeRequest", "position": {"new_path": "app/a.py"}}
    return {"body": body, "author": {"username": "dana"}, **place, **more}


def read(text):
    return [(each.pull_request, each.path, each.text) for each in read_comments("c.json", text)]


PAGES = [
    [
        github("> you said\n\nnit: Please use the **logger**. It has levels.\n```suggestion\nlog()\n```"),
        github("I should have, sorry", login="lee", in_reply_to_id=1),
        github("Avoid print", login="linter[bot]"),
    ],
    [github("LGTM, thanks!"), github("Done, please take another look"), github("Add a test", user=None)],
]


@pytest.mark.parametrize(
    "text",
    [
        "".join(map(json.dumps, PAGES)),
        json.dumps(PAGES, indent=2),
        "\n".join(json.dumps(each) for page in PAGES for each in page),
    ],
)
def test_github_pages_are_read_in_each_form_without_replies_bots_and_courtesies(text):
    assert read(text) == [("#7", "app/a.py", "Please use the logger."), ("#7", "app/a.py", "Add a test")]


def test_gitlab_discussions_notes_and_project_exports_are_read():
    system, remark = gitlab("Should merge when the pipeline succeeds", system=True), gitlab("Add a test")
    exported = [
        {"created_at": f"2025-01-0{day}", "note": text, "author_id": by, "discussion_id": thread}
        | {"position": {"new_path": "app/a.py"}}
        for day, text, by, thread in [(3, "Use mocks", 2, "a"), (1, "Add a test", 2, "a"), (2, "Use this", 1, "b")]
    ]
    for value in (
        [{"id": "a", "notes": [system]}, {"id": "b", "notes": [remark, gitlab("I should, yes")]}],
        [system, remark, gitlab("Add a label", noteable_type="Issue")],
        {"iid": 7, "author_id": 1, "notes": exported},
    ):
        assert read(json.dumps(value)) == [("!7", "app/a.py", "Add a test")]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('[{"body": ', "not valid JSON.*line 1"),
        ('{"message": "Not Found"}', "holds the error 'Not Found'"),
        ('[{"body": "Add a test"}]', "neither pull_request_url"),
        ("", "is empty"),
        ("[1]", "holds no review comments"),
    ],
)
def test_another_file_is_refused_with_the_cause(text, problem):
    with pytest.raises(Invalid, match=f"c.json.*{problem}"):
        read(text)
