import pytest

from teamgraph_memory.store.port import Commit, Edge, Node
from tests.ingestion.samples import PROGRAMS, SHOP


@pytest.fixture
def shop(indexed):
    return indexed(SHOP)


def names(spots):
    return [spot.get("name") or spot["path"] for spot in spots]


def ask(api, question, target):
    return api.code_explore(target=target, question=question)[question]


@pytest.mark.parametrize("language", PROGRAMS)
def test_calls_resolve_through_each_languages_imports(indexed, language):
    api = indexed(PROGRAMS[language])

    callees = ask(api, "callees", "checkout")

    assert {"tax", "total"} <= {spot["name"].rpartition(".")[2] for spot in callees if not spot.get("guess")}
    [checkout] = api.code_explore(target="checkout")["definitions"]
    assert ask(api, "dependents", "tax").count(checkout["path"]) == 1


def test_a_match_by_name_alone_is_marked_as_a_guess(indexed):
    files = {
        "mail.py": "class Mailer:\n    def send_invoice(self):\n        pass\n",
        "job.py": "def run(mailer):\n    mailer.send_invoice()\n",
    }
    api = indexed(files)

    assert ask(api, "callers", "send_invoice") == [{"path": "job.py", "name": "run", "line": 2, "guess": True}]


def test_a_method_is_found_in_a_base_class_of_another_file(indexed):
    files = {
        "base.py": "class Base(Loop):\n    def save(self):\n        pass\n\nclass Loop(Base):\n    pass\n",
        "order.py": "from base import *\n\nclass Order(Base):\n    def close(self):\n        self.save(self.no())\n",
    }
    api = indexed(files)

    assert ask(api, "callers", "Base.save") == [{"path": "order.py", "name": "Order.close", "line": 5}]
    assert "Order" in names(api.code_explore(target="Base")["subclasses"])


def test_impact_follows_callers_outwards_and_names_the_tests(shop):
    explored = shop.code_explore(target="tax", question="impact")

    assert [(spot["name"], spot["distance"]) for spot in explored["impact"]] == [("bill", 1), ("page", 2)]
    assert explored["tests"] == ["tests/test_a.py"]


def test_a_file_lists_its_members_dependencies_and_dependents(shop):
    explored = shop.code_explore(target="a.py", limit=1)

    assert names(explored["members"]) == ["bill"]
    assert explored["dependencies"] == ["b.py"]
    assert (explored["dependents"], explored["omitted"]["dependents"]) == (["tests/test_a.py"], 1)


def test_an_ambiguous_name_lists_its_definitions(indexed):
    api = indexed({"a.py": "def run(): pass\n", "b.go": "package b\nfunc run() {}\n"})

    explored = api.code_explore(target="run", question="callers")

    assert [each["path"] for each in explored["definitions"]] == ["a.py", "b.go"]
    assert "a.py#run" in explored["notices"][0]
    assert ask(api, "callers", "b.go#run") == []


def test_decision_records_and_concepts_link_to_the_code_they_name(indexed):
    docs = {
        "docs/adr/0001-tax.md": "# Tax is a fifth\nStatus: accepted\n\nSee [the code](../../b.py) and `a.bill`.\n",
        "GLOSSARY.md": "- **Levy**: what `tax` returns.\n",
    }
    api = indexed(SHOP | docs)

    assert names(api.code_explore(target="Tax is a fifth")["mentions"]) == ["bill", "b.py"]
    assert names(api.code_explore(target="Levy")["mentions"]) == ["tax"]


def test_without_a_target_the_central_files_are_listed(shop):
    assert shop.code_explore()["most_imported"] == {"a.py": 2, "b.py": 1}


def test_a_method_is_reached_through_the_interface_that_it_implements(indexed):
    files = {
        "Repo.java": "interface Repo { void save(); }",
        "Sql.java": "class Sql implements Repo { public void save() {} }",
        "Orders.java": "class Orders { Repo repo; void place() { repo.save(); } }",
    }
    api = indexed(files)

    assert ask(api, "callers", "Sql.save") == [
        {"path": "Orders.java", "name": "Orders.place", "line": 1, "guess": True}
    ]
    assert [(spot["name"], spot["guess"]) for spot in ask(api, "impact", "Sql.save")] == [("Orders.place", True)]
    assert names(ask(api, "impact", "Repo.save")) == ["Orders.place", "Sql.save"]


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
def test_a_type_has_the_methods_that_other_files_define(indexed, language):
    explored = indexed(SPLIT_TYPES[language]).code_explore(target="Widget")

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
def test_calls_are_followed_through_each_languages_idioms(indexed, path, source, callees):
    assert names(ask(indexed({path: source}), "callees", "run")) == callees


def test_impact_says_that_the_graph_goes_on_only_when_it_does(indexed):
    chain = "".join(f"def f{n}(): f{n - 1}()\n" for n in range(6))
    api = indexed({"a.py": chain})

    assert ["notices" in api.code_explore(target=target, question="impact") for target in ("f0", "f1")] == [True, False]


def test_a_path_may_come_with_a_line(shop):
    assert ask(shop, "dependents", "b.py:2") == ["a.py"]


def test_a_files_related_files_are_its_importers_its_docs_and_what_readable_sessions_edited_with_it(indexed):
    api = indexed(SHOP | {"guide.md": "# Tax\nCall `tax`.\n"})
    edited = {"shared": ["b.py", "web.py"], "hidden": ["b.py", "a.py"]}
    file_id = api.code.view("").file_id
    sessions = [Node(lane, "Session", {"lane": lane}) for lane in edited]
    edges = [Edge(lane, "EDITED", file_id(path)) for lane, paths in edited.items() for path in paths]
    api.run(api.store.commit(Commit(api.code.project, sessions, edges)))

    related = {
        "dependents": ["a.py"],
        "docs": [{"path": "guide.md", "name": "Tax", "line": 1}],
        "edited_with": {"web.py": 1},
    }
    assert api.related_files("b.py") == related
    assert api.code_explore(target="b.py").items() >= related.items()
    assert api.related_files("unknown.py") == {}


def test_related_files_are_those_of_the_callers_checkout(shop):
    shop.index({"a.py": "def bill(): pass\n", "c.py": "import b\n"}, checkout="mine")

    assert shop.related_files("b.py", checkout="mine") == {"dependents": ["c.py"]}
    assert shop.related_files("b.py", checkout="other") == {"dependents": ["a.py"]}
