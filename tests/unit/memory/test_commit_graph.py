"""From a real repository's log to the nodes that memory stores."""

from dataclasses import replace

import pytest

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.commits import CommitManifest
from teamgraph_core.indexing.commits import WITH_CONTENTS, WITH_PATHS
from teamgraph_memory.history.lineage import newest_first
from teamgraph_memory.history.manifests import kept_commits, wanted_commits
from teamgraph_memory.history.records import CommitRecord, under_exclusions
from teamgraph_memory.persistence.visibility import is_visible
from tests.support.commits import commit_nodes, read_history
from tests.support.repositories import Repo

TAX = "".join(f"RATE_{number} = {number}\n" for number in range(20))


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "shop", {"tax.py": TAX})


def nodes_of(repo, exclude=()):
    return commit_nodes("shop", read_history(repo.root), exclude)


def by_title(repo, exclude=()):
    return {node.props.get("title"): node.props for node in nodes_of(repo, exclude)}


def merge(repo, branch, message):
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", message, branch)


def test_files_go_by_todays_names_even_on_a_branch_that_began_before_the_rename(repo):
    repo.git("branch", "older")
    repo.commit({"tax.py": None, "vat.py": TAX + "MORE = 1\n"}, "Rename")
    repo.git("checkout", "-q", "older")
    repo.commit({"tax.py": "FIRST = 1\n" + TAX}, "Edit meanwhile")
    merge(repo, "older", "Merge branch 'older'")
    repo.git("mv", "vat.py", "züll d.py")
    repo.commit({}, "Rename again")
    repo.commit({"tax.py": "unrelated = True\n"}, "Take the old name")

    files = {title: props["files"] for title, props in by_title(repo).items() if "files" in props}

    assert files.pop("Take the old name") == ["tax.py"]
    assert files == {title: ["züll d.py"] for title in ("Start", "Rename", "Edit meanwhile", "Rename again")}


def test_a_pull_request_belongs_to_the_commits_that_its_merge_brought_in_and_so_does_its_revert(repo):
    repo.git("checkout", "-qb", "round")
    repo.commit({"round.py": "up = 1\n"}, "wip")
    repo.git("checkout", "-q", "main")
    repo.commit({"cart.py": "items = []\n"}, "Add a cart")
    repo.git("checkout", "-q", "round")
    repo.git("merge", "-q", "-m", "Merge branch 'main' into round", "main")
    last = repo.commit({"round.py": "up = 2\n"}, "Finish")
    merge(repo, "round", "Merge pull request #12 from ann/round\n\nRound half-even")
    repo.git("revert", "--no-edit", "-m", "1", "HEAD")
    revert = repo.git("rev-parse", "HEAD")

    commits = by_title(repo)

    for title in ("wip", "Finish"):
        facts = [commits[title][name] for name in ("pull_request", "merge_title", "reverted_by")]
        assert facts == [12, "Round half-even", revert]
    assert not {"pull_request", "reverted_by"} & commits["Add a cart"].keys()
    assert [props["reverts"] for props in commits.values() if props["hash"] == revert] == [last]
    assert not {"kind", "text", "files"} & commits["Merge pull request #12 from ann/round"].keys()


def test_a_merge_that_explains_is_searched_with_the_files_that_it_brought_in(repo):
    repo.git("checkout", "-qb", "round")
    repo.commit({"round.py": "up = 1\n"}, "wip")
    merge(repo, "round", "Auto merge of #5 - ann:round\n\nRound half-even\n\nThe bank does.")

    props = by_title(repo)["Round half-even"]

    assert (props["kind"], props["files"], "added" in props) == ("commit", ["round.py"], False)


def test_a_revert_without_a_known_hash_is_matched_by_the_subject_that_it_quotes(repo):
    undone = repo.commit({"a.py": "a = 1\n"}, "Cache rates (#3)")
    repo.commit({"a.py": None}, 'Revert "Cache rates (#3)" (#4)\n\nThis reverts commit 0123456789abcdef.')

    props = by_title(repo)['Revert "Cache rates (#3)" (#4)']

    assert (props["reverts"], props["reverts_title"], props["pull_request"]) == (undone, "Cache rates (#3)", 4)


@pytest.mark.parametrize(
    ("path", "source", "added"),
    [
        (
            "a.py",
            "class Cart:\n    def total(self):\n        return 1\n",
            "\n    @cache\n    def tax(self):\n        pass\n",
        ),
        ("a.go", "func (c *Cart) total() int {\n\treturn 1\n}\n", "\nfunc tax() int {\n\treturn 0\n}\n"),
        ("a.rs", "pub fn total() -> u8 {\n    return 1\n}\n", "\npub(crate) fn tax<T>() {\n    todo!()\n}\n"),
        (
            "a.ts",
            "class Cart {\n  total(): number {\n    if (a) {\n      return 1\n    }\n  }\n}\n",
            "export const tax = () => 0\n",
        ),
        (
            "A.java",
            "class A {\n  public int total() {\n    return 1;\n  }\n",
            "  private static int tax() {\n    f();\n  }\n",
        ),
    ],
)
def test_a_commit_names_the_functions_that_it_changed_and_not_their_neighbours(repo, path, source, added):
    repo.commit({path: source})
    repo.commit({path: source + added}, "Add")
    repo.commit({path: source.replace("return 1", "return 2") + added}, "Edit")

    records = {record.title: record for record in map(CommitRecord.from_node, nodes_of(repo))}

    assert (records["Add"].symbols_in(path), records["Edit"].symbols_in(path)) == ({"tax"}, {"total"})


def test_nothing_is_kept_of_the_lines_of_a_secret_file(repo):
    repo.commit({".env.js": "export const walrus = 1\n", "app.js": "export const otter = 1\n"}, "Configure")

    stored = str(by_title(repo)["Configure"])

    assert ("otter" in stored, "walrus" in stored) == (True, False)


def test_excluding_later_leaves_what_excluding_at_once_does(repo):
    repo.commit({"vault/keys.py": "def unlock():\n    pass\n"}, "Plan the takeover")
    repo.commit({"vault/keys.py": "def unlock():\n    return 1\n", "web.py": "def serve():\n    pass\n"}, "Serve")
    repo.commit({"tax.py": None, "vault/tax.py": TAX}, "Put away")
    repo.commit({"vault/tax.py": None, "open.py": TAX}, "Bring back")

    at_once = [CommitRecord.from_node(node) for node in nodes_of(repo, ["vault"])]
    later = [under_exclusions(CommitRecord.from_node(node), ["vault"]) for node in nodes_of(repo)]

    expected = [("Bring back", ("open.py",)), ("Put away", ("tax.py",)), ("Serve", ("web.py",)), ("", ())]
    for records in (at_once, later):
        assert [(record.title, record.paths) for record in records[:4]] == expected
        assert records[2].symbols == ("0:serve",)
        assert not [word for word in ("vault", "takeover", "unlock") if word in repr(records)]


def test_a_role_sees_only_the_commits_of_which_it_may_read_a_file(repo):
    repo.commit({"web/a.py": "a = 1\n", "vault/b.py": "b = 1\n"}, "Both")
    repo.commit({}, "Nothing")
    nodes = [replace(node, partition="shop") for node in nodes_of(repo)]

    def seen(*read_paths):
        caller = Caller(kind="agent", name="dev", project="shop", read_paths=list(read_paths))
        return [node.props["title"] for node in nodes if is_visible(node, caller)]

    assert (seen("web"), seen("**", "!vault"), seen("**")) == (
        ["Both"],
        ["Both", "Start"],
        ["Nothing", "Both", "Start"],
    )


def test_a_shallow_clones_boundary_added_nothing_and_is_hidden_where_paths_are_excluded(repo, tmp_path):
    parent = repo.git("rev-parse", "HEAD")
    repo.commit({"a.py": "a = 1\n"}, "Add a")
    clone = repo.clone(tmp_path / "shallow", "--depth=1")

    props = by_title(clone)["Add a"]

    assert (props["parents"], props["files_unknown"], "files" in props) == ([parent], True, False)
    assert list(by_title(clone, ["vault"])) == [None]


@pytest.mark.parametrize(("filter", "files"), [("blob:none", ["vat.py"]), ("tree:0", None)])
def test_a_partial_clone_is_read_without_fetching(repo, tmp_path, filter, files):
    repo.commit({"tax.py": TAX + "MORE = 1\n"}, "Edit")
    repo.git("mv", "tax.py", "vat.py")
    repo.commit({}, "Rename")
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.clone(tmp_path / "partial", f"--filter={filter}")
    before = clone.git("count-objects", "-v")

    assert by_title(clone)["Start"].get("files") == files
    assert clone.git("count-objects", "-v") == before


def test_a_missing_blob_costs_only_the_symbols_of_a_few_commits(repo):
    blob = repo.git("rev-parse", "HEAD:tax.py")
    repo.commit({"tax.py": None, "vat.py": TAX + "MORE = 1\n"}, "Rename")
    for number in range(9):
        repo.commit({"cart.py": f"def total():\n    return {number}\n"}, f"Step {number}")
    (repo.root / ".git" / "objects" / blob[:2] / blob[2:]).unlink()

    commits = by_title(repo)

    assert (commits["Rename"]["files"], "symbols_known" in commits["Rename"]) == (["tax.py", "vat.py"], False)
    assert commits["Step 8"]["symbols"] == ["0:total"]


def test_a_persons_settings_change_nothing_but_the_mailmap_and_the_ignored_revisions(repo):
    reformat = repo.commit({"tax.py": TAX.replace(" ", "")}, "Tidy")
    address = repo.git("log", "-1", "--format=%ae")
    repo.commit({".mailmap": f"Ann Lee <{address}>\n", ".git-blame-ignore-revs": f"# Tidy\n{reformat}\n"})
    plain = nodes_of(repo)
    for setting in ("color.ui=always", "diff.noprefix=true", "i18n.logOutputEncoding=UTF-16", "log.showRoot=false"):
        repo.git("config", *setting.split("="))

    assert nodes_of(repo) == plain
    assert (plain[1].props["noise"], plain[1].props["author"]) == ("reformat", "Ann Lee")
    assert address not in repr(plain)


def chain(*commits):
    """Records from (hash, parent, time), where each letter stands for a hash."""
    return {
        name * 8: CommitRecord(id=name, hash=name * 8, parents=(parent * 8,) if parent else (), committed=time)
        for name, parent, time in commits
    }


def test_a_parent_never_comes_before_its_child_whatever_the_clocks_said():
    records = chain(("a", "", 9), ("b", "a", 1), ("c", "b", 1))
    assert [record.id for record in newest_first(records)] == ["c", "b", "a"]


@pytest.mark.parametrize(
    ("parent", "limit", "kept"),
    [("a", 9, "ac"), ("b", 9, "abc"), ("f", 9, "abc"), ("f", 2, "bc")],
    ids=["force-pushed", "next", "after a gap", "at the limit"],
)
def test_a_shallow_clone_removes_only_what_cannot_be_an_ancestor(parent, limit, kept):
    records = chain(("a", "", 1), ("b", "a", 2), ("c", parent, 3))
    manifest = CommitManifest(tip="c" * 8, hashes=["c" * 8], boundary=["c" * 8])
    assert kept_commits(records, manifest, limit) == {name * 8 for name in kept}


@pytest.mark.parametrize(("detail", "is_wanted"), [(WITH_PATHS, False), (WITH_CONTENTS, True)])
def test_a_clone_that_knows_less_of_a_commit_is_not_asked_for_it_again(detail, is_wanted):
    record = CommitRecord(id="a", hash="a" * 8, detail=WITH_CONTENTS, withheld_under="lifted")
    manifest = CommitManifest(tip=record.hash, hashes=[record.hash], detail=detail)
    assert bool(wanted_commits({record.hash: record}, manifest, "current")) == is_wanted


@pytest.mark.parametrize("path", ['say "hü".py', "tab\there.py", "a b.py"])
def test_a_file_whose_name_git_quotes_has_its_symbols_and_words(repo, path):
    repo.commit({path: "def greet(): pass\n"}, "Greet")

    props = by_title(repo)["Greet"]

    assert (props["files"], props["symbols"], props["words"]) == ([path], ["0:greet"], ["0:def greet pass"])


def test_a_commit_without_a_message_is_not_taken_for_a_hidden_one(repo):
    repo.commit({"cart.py": "items = []\n"}, "Add a cart")
    repo.git("commit", "--amend", "--allow-empty-message", "-m", "")

    assert by_title(repo)["(no message)"]["kind"] == "commit"
