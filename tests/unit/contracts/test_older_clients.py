"""A laptop with an older client keeps working after the server is upgraded."""

import json

from tests.contracts.promised import PROMISED, interface


def test_every_released_operation_takes_and_returns_what_it_did_and_requires_no_more():
    current, broken = interface(), []
    for name, promised in json.loads(PROMISED.read_text()).items():
        if name not in current:
            broken.append(f"{name} is gone")
            continue
        for verb in ("takes", "returns"):
            broken += [f"{name} no longer {verb} {each}" for each in promised[verb] if each not in current[name][verb]]
        # A field of a new, optional argument binds only those who send that argument.
        sent = {"", *promised["takes"]}
        added = (each for each in current[name]["requires"] if each not in promised["requires"])
        broken += [f"{name} now requires {each}" for each in added if each.rpartition(".")[0] in sent]
    assert broken == []
