"""What the guard sends the server of an edit."""

import pytest

from teamgraph_hook.guard.access import AccessRequest
from teamgraph_hook.guard.server import added_lines

CONTENT = "import tax\nTOTAL = 0\nprint(TOTAL)\n"


@pytest.mark.parametrize(
    ("action", "old", "new", "expected"),
    [
        ("edit", "0", "0.5", ["TOTAL = 0.5"]),
        ("edit", "TOTAL", "SUM", ["SUM = 0", "print(SUM)"]),
        ("edit", "absent\nkept\n", "kept\nadded\n", ["added"]),
        ("edit", "", "print(TOTAL)", ["print(TOTAL)"]),
        ("write", "", "\ufeffTOTAL = 0\r\nimport tax\r\n", []),
        ("write", "", CONTENT + "print(TOTAL)\n", ["print(TOTAL)"]),
    ],
)
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_only_whole_new_lines_are_sent(tmp_path, encoding, line_end, action, old, new, expected):
    file = tmp_path / "cart.py"
    file.write_text(CONTENT, encoding, newline=line_end)

    assert added_lines(str(file), AccessRequest(action, str(file), new_text=new, old_text=old)) == expected


def test_an_edit_to_a_file_that_is_not_utf8_is_still_checked(tmp_path):
    file = tmp_path / "cart.py"
    file.write_text(f"# Größe\n{CONTENT}", "cp1252")

    assert added_lines(str(file), AccessRequest("edit", str(file), new_text="1.5", old_text="0")) == ["TOTAL = 1.5"]
