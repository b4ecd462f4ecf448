import pytest

from teamgraph_core.workspace.history import History, is_same_project

SHOP = History("host/acme/shop", ("root",), "tip")
SHOP_WITHOUT_ROOTS = History("host/acme/shop", commit="tip")


@pytest.mark.parametrize(
    ("known", "here", "has_known_commit", "expected"),
    [
        (SHOP, History("host/me/store", ("docs", "root"), "mine"), False, True),  # a renamed fork
        (SHOP, History("host/acme/shop", ("new",), "mine"), False, True),  # a rewritten history
        (SHOP, History("host/me/shop", (), "mine"), False, True),  # a shallow clone of a fork
        (SHOP, History("host/me/store", (), "tip"), True, True),  # a shallow clone with a new remote
        (SHOP, History("host/acme/blog", (), "mine"), False, False),  # a shallow clone of a copy
        (SHOP, History("host/me/shop", ("other",), "mine"), True, False),  # a namesake that fetched the template
        (SHOP, History(folder="/blog"), False, False),  # a copy before its first commit
        (SHOP_WITHOUT_ROOTS, History("host/acme/store", ("root",), "mine"), True, True),
        (SHOP_WITHOUT_ROOTS, History("host/acme/blog", ("other",), "mine"), False, False),
        (SHOP_WITHOUT_ROOTS, History("", ("other",), "mine"), False, False),
        (History(folder="/shop"), History("", ("other",), "mine", "/blog"), False, False),
        (History(folder="/shop"), History("", ("root",), "mine", "/shop"), False, True),
        (History(), History("", ("root",), "mine"), False, True),
    ],
)
def test_a_clone_is_told_from_a_copied_id(known, here, has_known_commit, expected):
    assert is_same_project(known, here, has_known_commit=has_known_commit) is expected
