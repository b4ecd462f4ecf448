import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teamgraph_core.redaction import REDACTED, redact

# Made up, and joined here so that no scanner takes this file for a leak.
BODY = "Zx81Qw72Er63Ty54Ui45Op36As27Df18Gh09Jk12"
TOKENS = [prefix + BODY for prefix in ("ghp_", "glpat-", "sk-ant-", "sk_live_", "xoxb-", "hf_", "tg_", "AIza", "pa-")]
seeded = settings(derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    "template",
    [
        "postgres://app:{}@db.internal/shop",
        "https://{}@git.example.com/shop.git",
        "curl -H 'Authorization: Bearer {}' x",
        "curl x \\\n  -u app:{}",
        "export STRIPE_SECRET={}",
        '{{"api_key": "{}"}}',
        '{{\\"password\\": \\"{}\\"}}',
        "mysql --password {} shop",
        "the password is {}",
    ],
)
def test_a_secret_goes_and_what_surrounds_it_stays(template):
    assert redact(template.format(BODY)) == template.format(REDACTED)


def test_a_private_key_goes_and_later_lines_keep_their_numbers():
    text = f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\n{BODY}\n-----END RSA PRIVATE KEY-----\nafter"
    assert BODY not in redact(text)
    assert redact(text).splitlines()[4] == "after"


def test_secrets_are_found_after_other_secrets_and_letters_whose_lower_case_is_longer():
    template = "İ" * 200 + "\nghp_{0}\nplain\nSECRET={0}\nplain\ntoken: {0}"

    assert redact(template.format(BODY)) == template.replace("ghp_", "").format(REDACTED)


@pytest.mark.parametrize(
    "text",
    [
        "fixed in 3f786850e387550fdab836ed7e6dc881de23001b",
        "id 123e4567-e89b-12d3-a456-426614174000",
        "password = settings.password",
        "token = read_token(file)",
        'token_url = "/oauth2/token"',
        "API_KEY=${API_KEY}",
        "use task-scheduler-with-2-long-queues",
        "git@example.com:shop/web.git",
    ],
)
def test_what_only_resembles_a_secret_stays(text):
    assert redact(text) == text


@seeded
@given(st.text(), st.sampled_from(TOKENS), st.sampled_from(" \n\"'=:(,"), st.text())
def test_a_token_is_found_in_any_text(before, token, separator, after):
    assert BODY not in redact(f"{before}{separator}{token} {after}")


@seeded
@given(st.lists(st.sampled_from([*TOKENS, "password", "=", ": ", '"', "\n", " ", "://", "@", "a:", "Bearer ", BODY])))
def test_redaction_keeps_line_numbers_and_changes_nothing_the_second_time(parts):
    text = "".join(parts)
    assert redact(text).count("\n") == text.count("\n")
    assert redact(redact(text)) == redact(text)
