"""The words that a commit added, as they are read from a real repository and stored."""

from teamgraph_core.indexing.limits import MAX_ADDED_CHARS_PER_FILE
from teamgraph_memory.history.records import record_of, under_exclusions
from tests.support.commits import read_history
from tests.support.repositories import Repo


def test_only_added_lines_count_and_a_secret_or_an_excluded_file_leaves_no_word(tmp_path):
    repo = Repo(tmp_path / "shop", {"pay.py": "kept = 1\nremoved = 2\n"})
    files = {
        "keys.py": "vault = 1\n",
        "pay.py": 'kept = 1\nstatus = 499\npassword = "xK9mQ2vL8pR4wZ7n"\n++ b/other.py\n',
        "long name.py": "".join(f"rate_{number} = 1\n" for number in range(500)),
    }
    repo.commit(files, "Change")
    newest = read_history(repo.root)[0]
    words = {change["path"]: change["words"] for change in newest["changes"]}

    assert (words["pay.py"], words["keys.py"]) == ("499 other password status", "vault")
    assert "rate_1 " in words["long name.py"]
    assert len(words["long name.py"]) <= MAX_ADDED_CHARS_PER_FILE
    exclude = ["keys.py", "long name.py"]
    for record in (record_of("shop", newest, exclude)[0], under_exclusions(record_of("shop", newest, ())[0], exclude)):
        assert record.words == ("0:499 other password status",)
