import pytest

from teamgraph_core.errors import Invalid, NotFound
from tests.ingestion.samples import PROGRAMS
from tests.support.indexing import index, indexed

SHOP = {
    "b.py": "def tax(amount):\n    return amount // 5\n",
    "a.py": "from b import tax\n\ndef bill(client):\n    client.send(tax(10))\n",
    "web.py": "import a\n\ndef page():\n    return a.bill(None)\n",
    "tests/test_a.py": (
        "from a import bill\n\nclass Fake:\n    def send(self, n):\n        pass\n\n"
        "def test_bill():\n    bill(Fake())\n"
    ),
}


def names(spots):
    return [spot.get("name") or spot["path"] for spot in spots]


def ask(api, question, target):
    return api.code_explore(target=target, question=question)[question]


@pytest.fixture(scope="module")
def shop(deployment):
    return indexed(deployment, SHOP).agent("dev")


@pytest.mark.parametrize("language", PROGRAMS)
def test_calls_resolve_through_each_languages_imports(deployment, language):
    api = indexed(deployment, PROGRAMS[language]).owner

    callees = ask(api, "callees", "checkout")

    assert {"tax", "total"} <= {spot["name"].rpartition(".")[2] for spot in callees if not spot.get("guess")}
    [checkout] = api.code_explore(target="checkout")["definitions"]
    assert ask(api, "dependents", "tax").count(checkout["path"]) == 1


def test_a_call_on_an_unknown_type_is_counted_and_not_invented(shop):
    explored = shop.code_explore(target="bill", question="callees")

    assert explored["callees"] == [{"path": "b.py", "name": "tax", "line": 1}]
    assert explored["unresolved_calls"] == shop.index_status()["unresolved_calls"] == 1
    assert ask(shop, "callers", "Fake.send") == []


def test_a_match_by_name_alone_is_marked_as_a_guess(deployment):
    files = {
        "mail.py": "class Mailer:\n    def send_invoice(self):\n        pass\n",
        "job.py": "def run(mailer):\n    mailer.send_invoice()\n",
    }
    api = indexed(deployment, files).owner

    assert ask(api, "callers", "send_invoice") == [{"path": "job.py", "name": "run", "line": 2, "guess": True}]


def test_a_method_is_found_in_a_base_class_of_another_file(deployment):
    files = {
        "base.py": "class Base(Loop):\n    def save(self):\n        pass\n\nclass Loop(Base):\n    pass\n",
        "order.py": "from base import *\n\nclass Order(Base):\n    def close(self):\n        self.save(self.no())\n",
    }
    api = indexed(deployment, files).owner

    assert ask(api, "callers", "Base.save") == [{"path": "order.py", "name": "Order.close", "line": 5}]
    assert "Order" in names(api.code_explore(target="Base")["subclasses"])


def test_impact_follows_callers_outwards_and_names_the_tests(shop):
    explored = shop.code_explore(target="tax", question="impact")

    assert [(spot["name"], spot["distance"]) for spot in explored["impact"]] == [("bill", 1), ("page", 2)]
    assert explored["tests"] == ["tests/test_a.py"]


def test_a_definition_comes_with_its_code_over_mcp(shop):
    result = shop.tool("code_explore", target="b.py#tax", question="definition")

    assert not result.is_error
    assert "return amount // 5" in result.content[0].text


def test_a_file_lists_its_members_dependencies_and_dependents(shop):
    explored = shop.code_explore(target="a.py", limit=1)

    assert names(explored["members"]) == ["bill"]
    assert explored["dependencies"] == ["b.py"]
    assert (explored["dependents"], explored["omitted"]["dependents"]) == (["tests/test_a.py"], 1)


def test_a_wrong_question_names_the_fix(deployment, shop):
    with pytest.raises(NotFound, match="Did you mean 'bill'"):
        shop.code_explore(target="bil")
    with pytest.raises(Invalid, match="callers"):
        shop.code_explore(target="bill", question="calers")
    with pytest.raises(Invalid, match="target"):
        shop.code_explore(question="callers")
    with pytest.raises(NotFound, match="teamgraph index"):
        deployment.project().owner.code_explore(target="bill")


def test_an_ambiguous_name_lists_its_definitions(deployment):
    api = indexed(deployment, {"a.py": "def run(): pass\n", "b.go": "package b\nfunc run() {}\n"}).owner

    explored = api.code_explore(target="run", question="callers")

    assert [each["path"] for each in explored["definitions"]] == ["a.py", "b.go"]
    assert "a.py#run" in explored["notices"][0]
    assert ask(api, "callers", "b.go#run") == []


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


def test_decision_records_and_concepts_link_to_the_code_they_name(deployment):
    docs = {
        "docs/adr/0001-tax.md": "# Tax is a fifth\nStatus: accepted\n\nSee [the code](../../b.py) and `a.bill`.\n",
        "GLOSSARY.md": "- **Levy**: what `tax` returns.\n",
    }
    api = indexed(deployment, SHOP | docs).owner

    assert names(api.code_explore(target="Tax is a fifth")["mentions"]) == ["bill", "b.py"]
    assert names(api.code_explore(target="Levy")["mentions"]) == ["tax"]


def test_without_a_target_the_central_files_are_listed(shop):
    assert shop.code_explore()["most_imported"] == {"a.py": 2, "b.py": 1}


def test_a_role_explores_only_the_paths_that_it_may_read(deployment):
    agent = indexed(deployment, SHOP, '[roles.dev.paths]\nread = ["**", "!b.py", "!tests"]').agent("dev")

    assert (names(ask(agent, "callers", "bill")), ask(agent, "callees", "bill")) == (["page"], [])
    assert agent.code_explore()["most_imported"] == {"a.py": 1}
    with pytest.raises(NotFound):
        agent.code_explore(target="tax", question="definition")


def test_a_method_is_reached_through_the_interface_that_it_implements(deployment):
    files = {
        "Repo.java": "interface Repo { void save(); }",
        "Sql.java": "class Sql implements Repo { public void save() {} }",
        "Orders.java": "class Orders { Repo repo; void place() { repo.save(); } }",
    }
    api = indexed(deployment, files).owner

    assert ask(api, "callers", "Sql.save") == [
        {"path": "Orders.java", "name": "Orders.place", "line": 1, "guess": True}
    ]
    assert [(spot["name"], spot["guess"]) for spot in ask(api, "impact", "Sql.save")] == [("Orders.place", True)]
    assert names(ask(api, "impact", "Repo.save")) == ["Orders.place", "Sql.save"]


def test_a_constructor_is_called_by_the_name_of_its_class(deployment):
    source = "class Cart:\n    def __init__(self): pass\n\ndef shop():\n    def fill(): Cart()\n    fill()\n"
    api = indexed(deployment, {"a.py": source}).owner

    assert ask(api, "callers", "Cart.__init__") == [{"path": "a.py", "name": "shop.fill", "line": 5}]
    assert (ask(api, "callers", "shop"), names(ask(api, "callees", "shop"))) == ([], ["Cart"])


SPLIT_TYPES = {
    "cpp": {
        "w.hpp": "class Widget { public: void draw(); };",
        "w.cpp": '#include "w.hpp"\nvoid Widget::draw() {}',
        "m.cpp": '#include "w.hpp"\nvoid paint(Widget w) { w.draw(); }',
    },
    "go": {
        "ui/w.go": "package ui\ntype Widget struct{}\n",
        "ui/d.go": "package ui\nfunc (w *Widget) draw() {}\n",
        "ui/m.go": "package ui\nfunc paint(w *Widget) { w.draw() }\n",
        "other/d.go": "package other\nfunc (w *Widget) hide() {}\n",
    },
}


@pytest.mark.parametrize("language", SPLIT_TYPES)
def test_a_type_has_the_methods_that_other_files_define(deployment, language):
    explored = indexed(deployment, SPLIT_TYPES[language]).owner.code_explore(target="Widget")

    assert (names(explored["members"]), names(explored["callers"])) == (["Widget.draw"], ["paint"])


@pytest.mark.parametrize(
    ("path", "source", "callees"),
    [
        ("a.jsx", "const Row = React.memo(() => <b/>);\nfunction run() { return <Row/> }", ["Row"]),
        ("a.rb", "class User\n  def greet; end\nend\ndef run\n  User.new.greet\nend\n", ["User", "User.greet"]),
        (
            "a.rs",
            "struct S;\nimpl S { fn size(&self) {} }\nfn sum() {}\nfn size() {}\nfn len() {}\n"
            "fn run(s: S) { assert_eq!(sum(), s.size(), x().len(), len, (1)) }",
            ["S.size", "sum"],
        ),
    ],
)
def test_calls_are_followed_through_each_languages_idioms(deployment, path, source, callees):
    assert names(ask(indexed(deployment, {path: source}).owner, "callees", "run")) == callees


def test_impact_says_that_the_graph_goes_on_only_when_it_does(deployment):
    chain = "".join(f"def f{n}(): f{n - 1}()\n" for n in range(6))
    api = indexed(deployment, {"a.py": chain}).owner

    assert ["notices" in api.code_explore(target=target, question="impact") for target in ("f0", "f1")] == [True, False]


def test_a_path_may_come_with_a_line(shop):
    assert ask(shop, "dependents", "b.py:2") == ["a.py"]
