import hashlib
import os
import subprocess
from unittest import mock

import pytest

from teamgraph_core.client.credentials import project_id
from teamgraph_core.errors import Invalid
from teamgraph_core.workspace.checkout import Checkout, find_checkout
from teamgraph_core.workspace.project_ids import stated_id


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
    assert project_id(find_checkout(tmp_path)) == "shop"


def test_the_cached_id_follows_the_file(tmp_path):
    checkout = Checkout(str(tmp_path), None)
    for project in ("shop", "store"):
        checkout.policy_file.write_text(f'[project]\nid = "{project}"\n')
        assert stated_id(checkout) == project
        with mock.patch("tomllib.loads", side_effect=AssertionError("parsed again")):
            assert stated_id(checkout) == project
    checkout.policy_file.unlink()
    assert stated_id(checkout) == ""


def test_a_comment_in_windows_1252_does_not_hide_the_id(tmp_path):
    checkout = Checkout(str(tmp_path), None)
    checkout.policy_file.write_text('# Größe\n[project]\nid = "shop"\n', "cp1252")
    assert stated_id(checkout) == "shop"


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_policy_is_read_with_any_line_end(tmp_path, line_end):
    checkout = Checkout(str(tmp_path), None)
    checkout.policy_file.write_text('[project]\nid = "shop"\n', newline=line_end)
    assert checkout.policy() == {"project": {"id": "shop"}}
    assert stated_id(checkout) == "shop"


def test_a_policy_in_utf16_is_refused_until_a_program_that_decodes_it_has_read_it(tmp_path):
    checkout = Checkout(str(tmp_path), None)
    checkout.policy_file.write_text('[project]\nid = "shop"\n', "utf-16")
    with pytest.raises(Invalid, match="is not UTF-8"):
        stated_id(checkout)

    assert stated_id(checkout, lambda data: data.decode("utf-16")) == stated_id(checkout) == "shop"
    checkout.policy_file.write_text('[project]\nid = "shop"\nname = "Shop"\n', "utf-16")
    assert stated_id(checkout) == "shop"


def repository(folder, *commands):
    folder.mkdir()
    for command in ("init -qb main", "commit -q --allow-empty -m Begin", *commands):
        subprocess.run(["git", *command.split()], cwd=folder, check=True)
    return find_checkout(folder)


def test_a_branch_older_than_the_policy_keeps_the_project_after_the_origin_changed(tmp_path):
    checkout = repository(tmp_path / "shop", "branch old", "remote add origin git@example.com:new/name.git")
    checkout.policy_file.write_text('[project]\nid = "shop"\n')
    for command in ("add .", "commit -qm Policy", "switch -q old"):
        checkout.git(*command.split())
    assert not checkout.policy_file.exists() and project_id(checkout) == "shop"


def test_the_checkout_id_is_the_released_one_and_outlives_a_change_of_host_name(tmp_path, monkeypatch):
    monkeypatch.setenv("TEAMGRAPH_HOME", str(tmp_path))
    for name in ("office.local", "cafe.lan"):
        with mock.patch("os.uname", return_value=mock.Mock(nodename=name)):
            assert Checkout("/shop", None).id == hashlib.sha256(b"office.local:/shop").hexdigest()[:16]


def test_git_is_asked_for_the_branch_of_a_reftable_repository(tmp_path, monkeypatch):
    """Reftables need git 2.45, so the files are laid out as it leaves them, and a script answers for it."""
    checkout = repository(tmp_path / "shop")
    (checkout.root / ".git/HEAD").write_text("ref: refs/heads/.invalid\n")
    (tmp_path / "git").write_text('#!/bin/sh\n[ "$2" = symbolic-ref ] && echo refs/heads/fix/tax\n')
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    assert checkout.branch == "fix/tax"


def test_an_inherited_git_dir_does_not_lend_its_identity(tmp_path, monkeypatch):
    shop, blog = (repository(tmp_path / name, f"remote add origin host:acme/{name}") for name in ("shop", "blog"))
    expected = project_id(blog)
    monkeypatch.setenv("GIT_DIR", shop.git_folder)
    assert find_checkout(blog.folder) == blog
    assert (blog.project_name(), project_id(blog)) == ("blog", expected)
