import unicodedata
from itertools import product

import pytest

from teamgraph_memory.knowledge.enforcement.checks import find_breaches, validate_check
from teamgraph_memory.knowledge.model.records import Rule


@pytest.mark.parametrize(("rule_form", "change_form"), list(product(["NFC", "NFD"], repeat=2)))
def test_a_check_holds_in_either_unicode_form(rule_form, change_form):
    asked, written = (unicodedata.normalize(form, "café") for form in (rule_form, change_form))
    paths = [f"{asked}/*.{{py,js}}"]
    validate_check(paths, asked, "")
    rules = [
        Rule(id=kind, label="DesignRule", title="Menus", paths=paths, **{kind: f"{asked}$"})
        for kind in ("forbid", "require")
    ]

    found = find_breaches(rules, {f"{written}/menu.js": [(3, f"// {written}")]})

    assert [(each.kind, each.line) for each in found] == [("forbidden", 3)]


def test_a_decision_is_found_at_its_file_in_either_form(dev):
    dev.knowledge_decide(title="Menus are static", reasoning="They rarely change.", files=["cafe\u0301/menu.py"])

    assert len(dev.knowledge_at_paths(paths=["café/menu.py"])["ids"]) == 1
