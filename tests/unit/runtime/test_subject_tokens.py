import pytest

from teamgraph_runtime.streams import from_subject_token, subject_token


@pytest.mark.parametrize(
    ("name", "token"),
    [
        ("", "="),
        ("Shop_2-a", "Shop_2-a"),
        ("a.b/c *>", "a=2Eb=2Fc=20=2A=3E"),
        ("=%41\n", "=3D=2541=0A"),
        ("é", "=C3=A9"),
    ],
)
def test_a_name_has_one_token_and_is_recovered_from_it(name, token):
    assert (subject_token(name), from_subject_token(token)) == (token, name)
