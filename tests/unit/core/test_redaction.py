import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teamgraph_contracts.operations.enforcement import EnforcedRule
from teamgraph_contracts.operations.knowledge import GivenRule
from teamgraph_contracts.operations.projects import PolicyApply, Project
from teamgraph_core.errors import Invalid
from teamgraph_core.redaction import REDACTED, redact
from tests.unit.core.secret_forms import FORMS, LOOK_ALIKES, filled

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
        "API_KEY_OPENAI={}",
        "- value: {}\n  name: DB_PASSWORD",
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


def test_the_table_has_a_hundred_forms_and_a_hundred_look_alikes():
    assert (len(set(FORMS)), len(set(LOOK_ALIKES))) == (100, 100)


@pytest.mark.parametrize("form", FORMS)
def test_each_form_loses_its_secret_and_nothing_else(form):
    for text, secret in filled(form):
        redacted = text.replace(secret, REDACTED)
        assert redact(text) == redact(redacted) == redacted
        assert redact(f"before\n{text}\nafter") == f"before\n{redacted}\nafter"


@pytest.mark.parametrize("text", LOOK_ALIKES)
def test_each_look_alike_stays_whole(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "template", ["my password is {}", "mysql -p{}", "machine a login b password {}", "DB_PASS={}", "password: {}"]
)
def test_a_password_of_letters_alone_goes_where_its_place_leaves_no_doubt(template):
    assert redact(template.format("swordfish")) == template.format(REDACTED)


@pytest.mark.parametrize(
    "template",
    [
        "OPENAI_KEY={}",
        'os.environ["STRIPE_KEY"] = "{}"',
        "aws configure --profile work set aws_secret_access_key {}",
        "aws configure set --profile work aws_secret_access_key {}",
    ],
)
@pytest.mark.parametrize("secret", ["S3cr3t!pw", "hunter2secret"])
def test_a_key_that_a_person_chose_goes_too(template, secret):
    assert redact(template.format(secret)) == template.format(REDACTED)


@pytest.mark.parametrize("template", ["OPENAI_KEY={}", "my API key is {}", "Cookie: session={}", "<apiKey>{}</apiKey>"])
def test_a_key_of_words_that_are_run_together_goes(template):
    assert redact(template.format("correcthorsebattery")) == template.format(REDACTED)


@pytest.mark.parametrize("migration", ["0001_initial", "0004_alter_tokenproxy_options", "0002_auto_20160226_1747"])
def test_the_name_of_a_migration_stays(migration):
    text = f'dependencies = [("authtoken", "{migration}")]'
    assert redact(text) == text


def test_a_rule_may_describe_a_secret():
    pattern = 'password="[A-Za-z0-9]+"'
    assert GivenRule.parse({"title": "No passwords", "forbid": pattern}).forbid == pattern


@pytest.mark.parametrize(
    "held",
    [
        {"forbid": TOKENS[0]},
        {"require": TOKENS[0]},
        {"checks": [{"kind": "line", "forbid": ["a", TOKENS[0]]}]},
        {"checks": [{"kind": "line", "require": "a", "when": TOKENS[0]}]},
    ],
)
def test_a_pattern_with_a_secret_is_refused_but_one_that_was_stored_loads(held):
    """A later release may take for a secret what an earlier one accepted."""
    rule = {"title": "No keys", **held}
    for model, arguments in ((GivenRule, rule), (PolicyApply, {"policy": {"rules": {"keys": rule}}})):
        with pytest.raises(Invalid, match="looks like a secret"):
            model.parse(arguments)

    project = Project.model_validate_json(json.dumps({"id": "p", "name": "p", "policy": {"rules": {"keys": rule}}}))
    enforced = EnforcedRule.model_validate({"id": "r", "gate": True, **rule})
    assert TOKENS[0] in str(project.policy.rules["keys"]) and TOKENS[0] in str(enforced)
