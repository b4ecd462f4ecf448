import pytest

from teamgraph_checks.policy import enforced_rules, validate_rules
from teamgraph_contracts.policy.document import Policy
from teamgraph_contracts.policy.globs import globs_by_key
from teamgraph_core.errors import Invalid

MODELS = {"kind": "together", "paths": ["app/models.py"], "needs": ["app/migrations"]}
PIP = {"kind": "command", "forbid": "pip install"}


def policy(**rules):
    return Policy.parse(
        {"commands": {"test": "pytest"}, "rules": {name: {"title": "T"} | rule for name, rule in rules.items()}}
    )


@pytest.mark.parametrize(
    ("check", "key", "cause"),
    [
        ({"kind": "line", "forbid": ["a", "b(?!c)"]}, "forbid", "no lookaround"),
        ({"kind": "line", "forbid": "\bany\b"}, "forbid", "backspace"),
        ({"kind": "commit", "require": "\bfix"}, "require", "backspace"),
        ({"kind": "line", "forbid": ".+"}, "forbid", "matches every line"),
        ({"kind": "line", "require": r"a\nb"}, "require", "one line at a time"),
        ({"kind": "line", "forbid": "a", "when": "b"}, "when", "give that too"),
        ({"kind": "line", "require": "a", "when": "("}, "when", "not an RE2 pattern"),
        ({"kind": "line", "forbid": "a", "paths": ["!tests"]}, "paths", "only exclude"),
        ({"kind": "together", "needs": ["docs"]}, "paths", "which files"),
        (MODELS | {"needs": ["../migrations"]}, "needs", "leaves the repository"),
        (MODELS | {"needs": ["app"]}, "needs", "never be broken"),
        ({"kind": "frozen"}, "paths", "which files are frozen"),
        ({"kind": "frozen", "paths": ["**/*"]}, "paths", "every file"),
        ({"kind": "frozen", "paths": ["client"], "unless": ["**"]}, "unless", "never be broken"),
        (PIP | {"forbid": r"^pip\s+install"}, "forbid", "is a pattern"),
        (PIP | {"forbid": "pip install *"}, "forbid", "is a pattern"),
        (PIP | {"forbid": "curl | sh"}, "forbid", "is a shell line"),
        (PIP | {"forbid": "--no-verify"}, "forbid", "start with a program"),
        (PIP | {"forbid": "echo 'a"}, "forbid", "closing quotation"),
        (PIP | {"paths": ["src"]}, "paths", "takes no paths"),
        ({"kind": "commit", "require": "(feat|fix)?"}, "require", "matches every message"),
        ({"kind": "run", "command": "test", "bad": "x"}, "bad", "takes no example"),
        ({"kind": "line", "forbid": "print", "bad": "log(1)"}, "bad", "lets this example pass"),
        ({"kind": "line", "forbid": "print", "good": ["log(1)", "a\npprint(1)"]}, "good.1", "Line 2: This line"),
        (PIP | {"bad": "echo pip install"}, "bad", "lets this example pass"),
        (MODELS | {"bad": ["models.py"]}, "bad", "must select one"),
        (MODELS | {"bad": ["/app/models.py"]}, "bad", "inside the repository"),
        (MODELS | {"good": ["app/models.py", "migrations/1.py"]}, "good", "catches this example"),
    ],
)
def test_a_check_that_cannot_work_is_refused_with_its_place(check, key, cause):
    with pytest.raises(Invalid, match=rf"^rules\.tidy\.checks\.1\.{key}: .*{cause}"):
        validate_rules(policy(tidy={"checks": [PIP, check]}))


@pytest.mark.parametrize(
    "check",
    [
        {"kind": "line", "forbid": r"\bprint\(", "bad": ["print(1)", "x = print(2)"], "good": "pprint(1)"},
        {"kind": "line", "when": "route", "require": "auth", "bad": "route", "good": "auth\r\nroute"},
        MODELS | {"bad": ["app/models.py"], "good": ["app/models.py", "app/migrations/1.py"]},
        MODELS | {"bad": "app/models.py", "good": "app/models.py, app/migrations/1.py"},
        MODELS | {"bad": "./app/models.py README.md", "good": '["app/models.py", "app/migrations/1.py"]'},
        MODELS | {"paths": ["app", "!app/tests"], "needs": ["app/migrations"], "bad": "app/a.py"},
        {"kind": "frozen", "paths": ["app/sdk"], "unless": ["api"], "bad": "app/sdk/a", "good": "app/sdk/a\napi/b"},
        PIP | {"bad": "cd x && sudo python3 -m pip install y", "good": "echo 'pip install'; uv pip install y"},
        {"kind": "commit", "forbid": r"\A.+\n.+", "bad": "Subject\nBody", "good": "Subject\n\nBody"},
    ],
)
def test_a_check_that_tells_its_examples_apart_is_accepted(check):
    declared = policy(tidy={"paths": ["app"], "checks": [check]})
    validate_rules(declared)
    assert [len(rule.checks) for rule in enforced_rules(declared, "shop")] == [1]


def test_every_faulty_rule_of_a_policy_is_named():
    faulty = policy(a={"forbid": "("}, b={"paths": ["src\\*"], "id": "rule-1"}, c={"id": "rule-1"})
    with pytest.raises(Invalid) as refusal:
        validate_rules(faulty)
    assert [line.split(":")[0] for line in refusal.value.message.splitlines()] == [
        "rules.a.forbid",
        "rules.b.paths",
        "rules.c.id",
    ]


def test_a_policys_gates_come_first_and_keep_their_ids():
    declared = policy(
        advice={},
        logs={"forbid": "print", "id": "rule-old", "waived": ["4a4c0a44b2"]},
        screens={"level": "ci-gate"},
    )
    screens, logs = enforced_rules(declared, "shop")
    assert (screens.name, screens.gate, screens.waivers) == ("screens", True, [])
    assert (logs.id, logs.gate, logs.waivers[0].findings) == ("rule-old", False, ["4a4c0a44b2"])
    assert screens.id == "rule-6ba84f7d88" != enforced_rules(declared, "other")[0].id


def test_a_rules_globs_are_among_the_policys():
    globs = dict(globs_by_key(policy(tidy={"paths": ["app"], "checks": [MODELS]})))
    assert (globs["rules.tidy.paths"], globs["rules.tidy.checks.0.needs"]) == (["app"], ["app/migrations"])


def test_a_list_is_taken_for_forbid_and_refused_where_one_regex_is_needed():
    assert policy(tidy={"forbid": ["(?i)todo", r"print\("]}).rules["tidy"].forbid == r"(?:(?i)todo)|print\("
    assert policy(tidy={"forbid": "[123]"}).rules["tidy"].forbid == "[123]"
    with pytest.raises(Invalid, match=r"rules\.tidy\.require: give one regex"):
        policy(tidy={"require": ["Copyright", "Licence"]})
    with pytest.raises(Invalid, match=r"rules\.tidy\.checks\.0\.require: give one regex"):
        policy(tidy={"checks": [{"kind": "line", "require": ["Copyright"]}]})


def test_a_run_check_must_name_an_entry_of_commands():
    with pytest.raises(Invalid, match=r"rules\.tidy\.checks\.1\.command: .* Did you mean 'test'"):
        policy(tidy={"checks": [PIP, {"kind": "run", "command": "tests"}]})
