import pytest

from teamgraph_core.checkout import find_checkout


@pytest.mark.parametrize(
    "policy",
    [
        '# Settings\nversion = 1\n\n[project]\nid = "shop"\nname = "other"\n',
        '[project]\r\nid = "shop"\r\n[roles',
        "[project]\nname = 'other'\nid = 'shop'\n",
        '[project]\nid = "sh\\u006fp"\n',
        '[project]\nid = "shop"  # not "other"\n',
        'note = """\n[project]\nid = "other"\n"""\nproject.id = "shop"\n',
        '[experts.a]\nid = "other"\n[project]\nid = "shop"\n',
    ],
)
def test_the_project_id_is_read_however_the_file_states_it(tmp_path, policy):
    (tmp_path / "teamgraph.toml").write_text(policy)
    assert find_checkout(tmp_path).project_id() == "shop"
