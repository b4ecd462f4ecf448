from teamgraph_core.workspace.checkout import canonical_origin


def test_every_address_of_a_repository_names_one_project():
    addresses = [
        "git@Example.com:org/shop.git",
        "https://u:p@example.com/org/shop",
        "ssh://git@example.com:22/org/shop/",
    ]
    assert set(map(canonical_origin, addresses)) == {"example.com/org/shop"}
