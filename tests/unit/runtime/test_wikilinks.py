import pytest

from teamgraph_runtime.wikilinks import retargeted, wikilinks


@pytest.mark.parametrize(
    "code",
    [
        "`[[Hub]]`",
        "``a ` [[Hub]]``",
        "`a\n[[Hub]]`",
        "~~~\n[[Hub]]\n~~~",
        "````md\n```\n[[Hub]]\n```\n````",
        "    [[Hub]]",
        "\t[[Hub]]",
        "> ~~~\n> [[Hub]]\n> ~~~",
        "- item\n\n  ~~~\n  [[Hub]]\n  ~~~",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_code_holds_no_links(code, line_end):
    text = f"[[Before]]\n\n{code}\n\n[[After#Part|it]]".replace("\n", line_end)

    assert wikilinks(text) == ["Before", "After"]
    assert retargeted(text, str.lower) == text.replace("[[Before", "[[before|Before").replace("After", "after")


@pytest.mark.parametrize(
    "prose",
    ["- a\n    - [[Hub]]", "a\n    [[Hub]]", "a ` b\n\n[[Hub]] `", r"\`[[Hub]]\`", "a | b\n-|-\n[[Hub|it]] | c"],
)
def test_what_only_looks_like_code_holds_links(prose):
    assert wikilinks(prose) == ["Hub"]
