import unicodedata
from itertools import product

import pytest

from teamgraph_core.errors import Invalid
from teamgraph_core.paths import expand_braces, matches, matches_name, may_match_below, selected, split_outside_braces


@pytest.mark.parametrize(
    ("glob", "expanded"),
    [
        ("secrets/*.{txt,csv}", ["secrets/*.txt", "secrets/*.csv"]),
        ("{a,b}/{c,d}", ["a/c", "a/d", "b/c", "b/d"]),
        ("{src/{a,b},docs}/x", ["src/a/x", "src/b/x", "docs/x"]),
        ("*.ts{,x}", ["*.ts", "*.tsx"]),
        ("{[id],[a,b]}", ["[id]", "[a,b]"]),
        ("{{name}}/*.{c,h}", ["{{name}}/*.c", "{{name}}/*.h"]),
        ("{a,b", ["{a,b"]),
        ("[{]a,b}", ["[{]a,b}"]),
    ],
)
def test_braces_expand_as_in_a_shell(glob, expanded):
    assert expand_braces(glob) == expanded


def test_too_many_alternatives_are_refused():
    assert len(expand_braces("{a,b}" * 8)) == 256
    with pytest.raises(Invalid, match="more than 256"):
        expand_braces("{a,b}" * 200)


def test_every_matcher_reads_braces():
    assert not selected("secrets/a.csv", ["**", "!secrets/*.{txt,csv}"])
    assert selected("secrets/a.md", ["**", "!secrets/*.{txt,csv}"])
    assert matches("deep/a.md", "{*.md,docs}") and not matches("deep/docs/a.py", "{*.md,docs}")
    assert may_match_below("b/c", "{a,b/c}/*.py") and not may_match_below("c", "{a,b/c}/*.py")
    assert matches_name("a.h", "*.{c,h}") and not matches_name("a.o", "*.{c,h}")


@pytest.mark.parametrize(("path_form", "glob_form"), list(product(["NFC", "NFD"], repeat=2)))
@pytest.mark.parametrize("glob", ["café/*", "caf?/*", "caf[éè]/*"])
def test_the_unicode_form_of_a_name_makes_no_difference(glob, path_form, glob_form):
    folder, glob = unicodedata.normalize(path_form, "café"), unicodedata.normalize(glob_form, glob)
    assert matches(f"{folder}/menu.py", glob) and matches_name(f"{folder}/menu.py", glob)
    assert may_match_below(folder, glob)


def test_a_list_given_as_one_string_keeps_its_braces_whole():
    assert split_outside_braces("docs,{a,{b,c}}/*.{c,h},x") == ["docs", "{a,{b,c}}/*.{c,h}", "x"]
