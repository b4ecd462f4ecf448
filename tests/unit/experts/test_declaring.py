import tomllib
from pathlib import Path

import pytest

from teamgraph_cli.agentmesh import import_experts
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.errors import Invalid
from teamgraph_core.workspace.checkout import Checkout

EXAMPLES = Path(__file__).parents[3] / "examples" / "experts"
AGENTMESH = """\
model: claude-sonnet-4-6
session_store: .agentmesh/sessions
working_dir: ./server
experts:
  orders:
    description: "Bestellungen und Rückgaben"
    seed: ./docs/orders.md
    tools: [read_file, bash_readonly]
    system_prompt: Be exact.
  auth:
    description: Theirs
    seed:
"""
POLICY = '# Ours\n[experts.auth]\ndescription = "Mine"\n\n[project]\nname = "shop"\n'


@pytest.mark.parametrize("example", ["generalist.toml", "web-application.toml"])
def test_the_examples_are_valid(example):
    assert Policy.parse(tomllib.loads((EXAMPLES / example).read_text())).experts


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_import_adds_new_experts_and_keeps_the_rest_of_the_file(tmp_path, encoding):
    checkout, file = Checkout(str(tmp_path.resolve()), None), tmp_path / "agentmesh.yml"
    checkout.policy_file.write_text(POLICY)
    file.write_text(AGENTMESH, encoding, newline="\r\n")
    assert import_experts(file, checkout) == (["orders"], ["auth"])
    assert import_experts(file, checkout) == ([], ["orders", "auth"])
    assert checkout.policy_file.read_text().startswith("# Ours\n")
    assert checkout.policy()["experts"] == {
        "auth": {"description": "Mine"},
        "orders": {
            "description": "Bestellungen und Rückgaben",
            "seed": "docs/orders.md",
            "instructions": "Be exact.",
            "tools": ["read_file", "run_command"],
            "paths": ["server/**"],
            "model": "claude:claude-sonnet-4-6",
        },
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "declares no experts"),
        ("experts: [", "is not YAML"),
        ("experts: {a: }", "needs a description"),
        ("experts: {a: {seed: x.md}}", "experts.a.description"),
        ("experts: {a: {description: A, tools: [write_file]}}", "experts.a.tools"),
        ("experts: {a: {description: A, seed: ../x.md}}", "not a path inside"),
        ("working_dir: ..\nexperts: {a: {description: A}}", "outside this repository"),
    ],
)
def test_a_bad_file_is_refused_and_changes_nothing(tmp_path, content, cause):
    checkout, file = Checkout(str(tmp_path.resolve()), None), tmp_path / "agentmesh.yml"
    checkout.policy_file.write_text(POLICY)
    file.write_text(content)
    with pytest.raises(Invalid, match=cause):
        import_experts(file, checkout)
    assert checkout.policy_file.read_text() == POLICY
