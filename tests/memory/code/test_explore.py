import pytest

from teamgraph_core.errors import Invalid, NotFound
from tests.ingestion.samples import SHOP
from tests.support.hooks import HookSession
from tests.support.indexing import index, index_history, indexed


def names(spots):
    return [spot.get("name") or spot["path"] for spot in spots]


def ask(api, question, target):
    return api.code_explore(target=target, question=question)[question]


@pytest.fixture(scope="module")
def shop(deployment):
    return indexed(deployment, SHOP).agent("dev")


def test_a_call_on_an_unknown_type_is_counted_and_not_invented(shop):
    explored = shop.code_explore(target="bill", question="callees")

    assert explored["callees"] == [{"path": "b.py", "name": "tax", "line": 1}]
    assert explored["unresolved_calls"] == shop.index_status()["unresolved_calls"] == 1
    assert ask(shop, "callers", "Fake.send") == []


def test_a_definition_comes_with_its_code_over_mcp(shop):
    result = shop.tool("code_explore", target="b.py#tax", question="definition")

    assert not result.is_error
    assert "return amount // 5" in result.content[0].text


def test_a_wrong_question_names_the_fix(deployment, shop):
    with pytest.raises(NotFound, match="Did you mean 'bill'"):
        shop.code_explore(target="bil")
    with pytest.raises(Invalid, match="callers"):
        shop.code_explore(target="bill", question="calers")
    with pytest.raises(Invalid, match="target"):
        shop.code_explore(question="callers")
    with pytest.raises(NotFound, match="teamgraph index"):
        deployment.project().owner.code_explore(target="bill")


def test_links_follow_files_that_arrive_change_and_go(each_store):
    project = indexed(each_store, {"a.py": SHOP["a.py"], "guide.md": "# Tax\nCall `tax` in b.py.\n"})
    api = project.owner
    assert ask(api, "callees", "bill") == []

    project.commit({"b.py": SHOP["b.py"]})
    index(project)
    explored = api.code_explore(target="tax")
    assert (names(explored["callers"]), explored["docs"][0]["path"]) == (["bill"], "guide.md")

    project.commit({"b.py": "from c import tax\n", "c.py": SHOP["b.py"]})
    index(project)
    assert [spot["path"] for spot in ask(api, "callees", "bill")] == ["c.py"]

    project.commit({"c.py": None})
    index(project)
    assert ask(api, "callees", "bill") == []


def test_a_role_explores_only_the_paths_that_it_may_read(deployment):
    agent = indexed(deployment, SHOP, '[roles.dev.paths]\nread = ["**", "!b.py", "!tests"]').agent("dev")

    assert (names(ask(agent, "callers", "bill")), ask(agent, "callees", "bill")) == (["page"], [])
    assert agent.code_explore()["most_imported"] == {"a.py": 1}
    with pytest.raises(NotFound):
        agent.code_explore(target="tax", question="definition")


def test_a_constructor_is_called_by_the_name_of_its_class(deployment):
    source = "class Cart:\n    def __init__(self): pass\n\ndef shop():\n    def fill(): Cart()\n    fill()\n"
    api = indexed(deployment, {"a.py": source}).owner

    assert ask(api, "callers", "Cart.__init__") == [{"path": "a.py", "name": "shop.fill", "line": 5}]
    assert (ask(api, "callers", "shop"), names(ask(api, "callees", "shop"))) == ([], ["Cart"])


def test_history_is_answered_from_real_commits_and_told_on_a_first_read(each_store):
    project = each_store.project('[roles.narrow.paths]\nread = ["models.py"]\n[roles.dev]')
    source = "class Item:\n    size = {}\n\n\ndef tax():\n    return {}\n"
    project.commit({"models.py": source.format(0, 0)}, "Start the shop")
    for number in range(1, 6):
        files = {"models.py": source.format(number, number // 5), f"migrations/{number}.py": f"step = {number}\n"}
        project.commit(files, f"Allow size {number}")
    index(project)
    index_history(project)

    commits = ask(project.agent("dev"), "history", "tax")
    assert [each["title"] for each in commits] == ["Allow size 5", "Start the shop"]
    assert project.git("rev-parse", "HEAD").startswith(commits[0]["hash"])
    assert "Allow size 5" in str(project.agent("dev").memory_get(id=commits[0]["id"]))
    told = HookSession(project).used("Read", file_path=str(project.root / "models.py"))
    assert "- [code models.py] changed with a new file in migrations/ (5 of its last 5 commits)" in told
    narrow = project.agent("narrow").code_explore(target="models.py", question="history")
    assert (len(narrow["history"]), "migrations" in str(narrow)) == (6, False)
    node = project.owner.memory_neighbourhood(id=commits[0]["id"])["node"]
    assert (node["caption"], set(node["properties"])) == ("Allow size 5", {"author", "files", "hash", "time"})
