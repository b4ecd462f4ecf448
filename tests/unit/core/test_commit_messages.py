"""What is read from a commit's message alone."""

import pytest

from teamgraph_core.indexing.commit_messages import (
    author_name,
    issues_of,
    merge_description,
    noise_of,
    parse_message,
    pull_request_of,
    without_paths,
)


@pytest.mark.parametrize(
    ("message", "author", "files", "noise"),
    [
        ("Bump tox from 3.15.1 to 3.15.2", "dependabot[bot]", 1, "bot"),
        ("Update translations", "Release Bot", 9, "bot"),
        ("Round half-even", "copilot-swe-agent[bot]", 2, ""),
        ("Round half-even", "Ann Talbot", 2, ""),
        ("v4.6.2", "Ann", 1, "bump"),
        ("chore(release): 2.0.0-rc.1", "Ann", 2, "bump"),
        ("chore: prepare Tokio v1.40.0 (#6806)", "Ann", 3, "bump"),
        ("Update dependencies", "Ann", 4, "bump"),
        ("Bump urllib3 to 2.2\n\nThe older one leaks the proxy's password on a redirect.", "Ann", 1, ""),
        ("chore: bump vite & vitest", "Ann", 2, "bump"),
        ("Bump express-rate-limit to 7.1", "Ann", 2, "bump"),
        ("Bump the upload timeout to 60 seconds", "Ann", 1, ""),
        ("Bump MAX_BODY_SIZE", "Ann", 1, ""),
        ("Release the lock before sleeping", "Ann", 1, ""),
        ("Drop Python 3.8", "Ann", 5, ""),
        ("cargo fmt", "Ann", 1, "reformat"),
        ("Adopt prettier for all packages", "Ann", 80, "reformat"),
        ("Keep trailing whitespace in templates", "Ann", 2, ""),
        ("Fix the formatting of dates", "Ann", 12, ""),
        ('Revert "Bump tox from 3.15.1 to 3.15.2"', "dependabot[bot]", 1, ""),
    ],
)
def test_noise_is_told_from_work(message, author, files, noise):
    assert noise_of(parse_message(message), author, files, is_merge=False) == noise


@pytest.mark.parametrize(
    ("message", "number", "description"),
    [
        ("Merge pull request #12 from ann/round\n\nRound half-even", 12, ["Round half-even"]),
        ("Round half-even (#12)", 12, ["Round half-even (#12)"]),
        ("Merge branch 'round' into 'main'\n\nRound\n\nSee merge request shop/till!12", 12, ["Round"]),
        ("Auto merge of #12 - ann:round, r=bo\n\nRound\n\nBanks do.", 12, ["Round", "Banks do."]),
        ("Merge branch 'stable'\n\n# Conflicts:\n#\ta.py\n#\tb.py", 0, []),
        ("Merge branch 'round'\n\n* round:\n  Round\n  Test it", 0, []),
    ],
)
def test_a_merge_names_its_pull_request(message, number, description):
    assert (pull_request_of(parse_message(message)), merge_description(parse_message(message))) == (number, description)


def test_issues_are_found_and_the_names_of_standards_are_not():
    message = (
        "Read UTF-8 (#12)\n\nFixes #7, SHOP-9 and https://example.com/a/b/issues/8, not other/repo#3 or CVE-2024-1."
    )
    assert issues_of(parse_message(message)) == ["#7", "SHOP-9", "#8"]


def test_addresses_and_sign_offs_are_left_out():
    raw = (
        "Round\r\n\r\nAs Bo <bo@example.com> asked, for pkg@1.2.3 and logo@2x.png.\r\nSigned-off-by: A <a@example.com>"
    )
    assert parse_message(raw).text == "Round\n\nAs Bo asked, for pkg@1.2.3 and logo@2x.png."
    assert [author_name(name) for name in ("Ann", "ann@example.com", "Ann <a@example.com>")] == ["Ann", "ann", "Ann"]


@pytest.mark.parametrize(
    "text", ["Use postgres://bob:Tr0ub4!dor3@db.example.com/shop", "Set it\n\nDB_PASSWORD=Tr0ub4!dor3@home.net"]
)
def test_no_part_is_left_of_a_password_that_ends_like_an_address(text):
    kept = parse_message(text).text
    assert "[REDACTED]" in kept
    assert "Tr0ub4" not in kept
    assert "dor3" not in kept


def test_a_remote_is_not_an_address():
    text = "Move to git@git.example.com:shop/till.git, or ssh://git@example.com/till"
    assert parse_message(f"{text}. Ask bo@example.com.").text == f"{text}. Ask ."


def test_control_characters_are_left_out():
    assert parse_message("Print \x1b[31mred\x1b[0m\x07 \u202etext\r\rIn\tlogs\x08") == ("Print red text", "In\tlogs")
    assert author_name("\x1b[1mAnn") == "Ann"


@pytest.mark.parametrize(
    ("rest", "subject_end", "body"),
    [
        ("nearest cent\n\nBanks do.", " nearest cent", "Banks do."),
        ("nearest cent (#12)", " nearest cent (#12)", ""),
        ("- in carts\n- in bills", "", "- in carts\n- in bills"),
        ("git-svn-id: 12", "", ""),
    ],
)
def test_a_subject_that_an_editor_wrapped_is_joined(rest, subject_end, body):
    start = "Round the totals of carts and of bills to the"
    assert parse_message(f"{start}\n{rest}") == (start + subject_end, body)


def test_only_whole_paths_are_hidden():
    text = without_paths("Move ./hr/pay.py, not web/hr/pay.py or hr/pay.pyi. See hr/pay.py.", ["hr/pay.py"])
    assert text == "Move ./[hidden path], not web/hr/pay.py or hr/pay.pyi. See [hidden path]."
