"""Replays the history of fastapi/full-stack-fastapi-template under four gates, and plants a breach of each.

Run `python -m tests.benchmarks.rules.template CLONE`. Whether a block is a false alarm is for the reader to judge.
"""

import argparse
import json
from pathlib import Path

from teamgraph_checks.backtest import backtest
from teamgraph_checks.policy import enforced_rules, validate_rules
from teamgraph_cli.gate.replay import backtest_lines
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.workspace.checkout import parse_toml
from tests.support.repositories import Repo
from tests.support.scratch import scratch_folder

COMMIT = "68adb40d37425f6f8668ec7e5a054500d045e43e"
PLANTED = {
    "migrations": ("backend/app/models.py", "class User(UserBase, table=True):\n", "    phone: str | None = None\n"),
    "generated-client": ("frontend/src/client/sdk.gen.ts", "\n", "export const retries = 3\n"),
    "no-any": ("frontend/src/routes/login.tsx", "function Login() {\n", "  const session = window as any\n"),
    "uv": ("backend/Dockerfile", "WORKDIR /app/\n", "RUN pip install httpx\n"),
}
"""For each rule: a file, a line in it, and what is written after that line."""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path, help="A full clone of the template. It is only read.")
    parser.add_argument("--skip", type=int, default=0, help="Start this many changes further back.")
    parser.add_argument("--last", type=int, default=100)
    parser.add_argument("--rules", type=Path, default=Path(__file__).with_suffix(".toml"))
    arguments = parser.parse_args()
    text = arguments.rules.read_text()
    policy = Policy.parse(parse_toml(text, arguments.rules.name))
    validate_rules(policy)
    for rule in enforced_rules(policy, "template"):
        result = backtest(arguments.clone, rule, branch=f"{COMMIT}~{arguments.skip}", last=arguments.last)
        print(f"## {rule.name}", *backtest_lines(result), sep="\n")
    with scratch_folder() as folder:
        plant_breaches(Repo(arguments.clone.resolve()).clone(folder / "template"), text)


def plant_breaches(repo, rules):
    repo.git("switch", "-qC", "main", COMMIT)
    base = repo.commit({"teamgraph.toml": rules})
    for name, (path, anchor, breach) in PLANTED.items():
        repo.git("switch", "-qc", name, base)
        text = (repo.root / path).read_text()
        assert anchor in text, f"{path} lacks {anchor!r}"
        repo.commit({path: text.replace(anchor, anchor + breach, 1)})
        verdict = json.loads(repo.cli("gate", "--offline", "--json", "--base", base, status=None).stdout)
        places = [f"{each['path']}:{each['line']} {each['title']}" for each in verdict["findings"]]
        print(f"Planted for {name}: {'blocked' if verdict['blocked'] else 'MISSED'} {places}")


if __name__ == "__main__":
    main()
