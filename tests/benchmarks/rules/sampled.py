"""Counts the sampled rules that a check without `ask` can enforce: `python -m tests.benchmarks.rules.sampled`.

sampled.toml has a check for each rule, with changes that break it and their nearest harmless twins. A rule counts if
every one of them is judged rightly, and the check says what the rule means. That last judgement is model-labelled.
"""

import json
import os
import re
import shutil
import sys
import tempfile
import tomllib
import zlib
from collections import Counter
from pathlib import Path
from unittest import mock

from teamgraph_checks.change import Change, changed_paths
from teamgraph_checks.diffs import file_change
from teamgraph_checks.evaluation import evaluate
from teamgraph_checks.policy import enforced_rules, validate_rules
from teamgraph_checks.run_checks import run_breaches
from teamgraph_checks.verdict import decide
from teamgraph_contracts.operations.enforcement import EnforcedRules
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.shell.commands import commands_in

SAMPLE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
CASES = {int(row): case for row, case in SAMPLE["rows"].items()}
_CONTENT_KINDS = {"line", "code", "import"}


def misjudged(case):
    """Return each of a case's changes that its check gets wrong, with what the gate said."""
    before = case.get("files", {})
    trials = [(before, each, "blocked") for each in case["bad"]] + [(before, each, "passed") for each in case["good"]]
    if {check["kind"] for check in case["checks"]} <= _CONTENT_KINDS:
        # Each breach is also tried as an old one, which the change only moves down and re-indents.
        for files in (_written(case, each) for each in case["bad"]):
            trials.append((before | files, {"files": {path: _shifted(text) for path, text in files.items()}}, "passed"))
    rules = _rules(case)
    with tempfile.TemporaryDirectory() as folder:
        outcomes = [
            (change, wanted, _outcome(case, rules, old, change, Path(folder))) for old, change, wanted in trials
        ]
    return [(change, outcome) for change, wanted, outcome in outcomes if outcome != wanted]


def _rules(case):
    rule = {"title": "Sampled", "level": "ci-gate", "paths": case.get("paths", []), "checks": case["checks"]}
    policy = Policy.parse({"commands": SAMPLE["commands"], "rules": {"sampled": rule}})
    validate_rules(policy)
    return EnforcedRules(rules=enforced_rules(policy, "sample"), commands=policy.commands, command_timeout_s=120)


def _written(case, change):
    return {case["file"]: change["text"]} if "text" in change else change.get("files", {})


def _shifted(text):
    return "\n" + re.sub(r"(?m)^ +", lambda indent: 2 * indent[0], text)


def _outcome(case, enforced, before, given, folder):
    written = _written(case, given)
    after = {path: text for path, text in (before | written).items() if text}
    stage = "tool" if "shell" in given or given.get("by_hand") else "merge"
    files = [file_change(path, before.get(path, ""), text) for path, text in written.items()]
    change = Change(stage, files, commands=commands_in(given.get("shell", "")), read_file=after.get)
    breaches = evaluate(enforced.rules, change)
    if stage == "merge" and any(check["kind"] == "run" for check in case["checks"]):
        breaches += _run(enforced, changed_paths(change), after, given.get("pull_request", ""), folder)
    verdict = decide(enforced.rules, breaches, stage=stage, changed=changed_paths(change))
    if unchecked := [finding.message for finding in verdict.findings if finding.kind == "unchecked"]:
        return unchecked[0]
    return "blocked" if verdict.blocked else "passed"


def _run(enforced, changed, files, pull_request, folder):
    """Run the commands in a checkout of the files, as GitHub Actions would for a pull request."""
    root, event = folder / "checkout", folder / "event.json"
    shutil.rmtree(root, ignore_errors=True)
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, encoding="utf-8")
        # The type checker keeps its cache between a case's changes, and knows a changed file by its time.
        os.utime(root / path, (0, zlib.crc32(text.encode())))
    event.write_text(json.dumps({"pull_request": {"body": pull_request}}), encoding="utf-8")
    programs = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with mock.patch.dict(os.environ, GITHUB_EVENT_PATH=str(event), PATH=programs):
        return run_breaches(enforced, changed, root)


def main():
    counted = Counter()
    for row, case in CASES.items():
        kinds = "+".join(dict.fromkeys(check["kind"] for check in case.get("checks", [])))
        if "gap" in case:
            result = f"no: {case['gap']}"
        elif "needs" in case and not shutil.which(case["needs"]):
            result = f"not tried: it needs {case['needs']}"
        elif wrong := misjudged(case):
            result = f"WRONG: {wrong}"
        else:
            result = f"yes. {case.get('note', '')}"
            counted["with a `run` check" if "run" in kinds else "without"] += 1
        print(f"{row:>3} {kinds:<16} {result}")
    print(f"{counted.total()} of {len(CASES)}:", ", ".join(f"{count} {how}" for how, count in counted.items()))


if __name__ == "__main__":
    main()
