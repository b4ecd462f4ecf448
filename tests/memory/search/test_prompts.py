"""Real prompts on a repository with documents, tests and templates: which files come, and when none do."""

import pytest

from tests.support.indexing import indexed
from tests.support.searching import await_vectors, search, turns

PADDING = "".join(f"def step_{number}(order):\n    return order.lines[{number}]\n\n\n" for number in range(60))
REPORT = "Login fails with a correct password"
FILES = {
    "shop/auth.py": (
        "from shop.store import find_user\n\n\ndef login(email, password):\n    user = find_user(email)\n"
        "    return user.password == password\n\n\ndef login_link(email):\n    return f'/login/{email}'\n"
    ),
    "shop/store.py": "def find_user(email):\n    return USERS[email]\n",
    "shop/items.py": "class Item:\n    title = ''\n\n\ndef add_item(items, item):\n    items.append(item)\n",
    "shop/orders.py": f"{PADDING}def settle(order):\n    return order.total\n\n\n{PADDING.replace('step', 'stage')}",
    "shop/limits.py": 'def check(n):\n    raise ValueError(f"You cannot put {n} things in one basket at once")\n',
    "shop/basket.py": "def put_in_basket(basket, things):\n    basket.things += things  # one at once\n",
    "shop/versions.py": "KNOWN = ['numpy', 'scipy', 'pandas', 'pydap']\n",
    "tests/test_auth.py": "from shop.auth import login\n\n\ndef test_login():\n    assert login('a', 'password')\n",
    "README.md": "# Shop\n\n## Running the tests\n\nTo run the tests, install pytest and run `make test`.\n",
    "CHANGELOG.md": f"# 1.1\n\n- Fixed: {REPORT}.\n- Revert the wrong commit.\n",
    ".github/ISSUE_TEMPLATE/bug.md": f"Describe the bug, such as: {REPORT}. Then open a PR.\n",
    "docs/tutorial.md": "# Tutorial\n\nLogin with the correct password. If login fails, do the same again.\n",
}


@pytest.fixture(scope="module", params=["wordy", "deployment"])
def project(request):
    """Without an embedder, and with the default one."""
    project = indexed(request.getfixturevalue(request.param), FILES)
    if request.param == "deployment":
        await_vectors(project.owner)
    return project


@pytest.fixture(scope="module")
def agent(project):
    return project.agent("dev")


def recall(agent, prompt):
    return agent.memory_recall(prompt=prompt)["hits"]


@pytest.mark.parametrize(
    ("prompt", "path"),
    [
        ("fix the login bug", "shop/auth.py"),
        (f"{REPORT}\n\n### Versions\nnumpy: 1.26.4\nscipy: 1.11.0\npandas: 2.2.1\npydap: None", "shop/auth.py"),
        ("I get ValueError: You cannot put 7 things in one basket at once", "shop/limits.py"),
        ("Hey\nfix the login bug", "shop/auth.py"),
        ("login doesn't work", "shop/auth.py"),
        ("TypeError: no\n    at settle (/srv/node_modules/shop/dist/orders.js:1:9)", "shop/orders.py"),
        ("update the release notes", "CHANGELOG.md"),
        ("rename find_user", "shop/store.py"),
        ("how do I run the tests", "README.md"),
        ("add a test for a wrong password at login", "tests/test_auth.py"),
        ("mention the login fix in the changelog", "CHANGELOG.md"),
    ],
)
def test_the_file_that_the_prompt_is_for_comes_first(agent, prompt, path):
    assert [hit["path"] for hit in recall(agent, prompt)][:1] == [path]
    assert search(agent, prompt, "path")[0] == path


def test_changelogs_and_templates_do_not_come_unasked(agent):
    paths = {hit["path"] for hit in recall(agent, REPORT)}
    assert "shop/auth.py" in paths
    assert paths.isdisjoint({"CHANGELOG.md", ".github/ISSUE_TEMPLATE/bug.md"})


def test_a_traceback_leads_to_its_function_which_alone_is_quoted(agent):
    frame = r'  File "C:\env\Lib\site-packages\shop\orders.py", line 3, in settle'
    first, *rest = recall(agent, f"Traceback (most recent call last):\n{frame}\nAttributeError: 'NoneType' object")
    assert (first["path"], first["start_line"]) == ("shop/orders.py", 241)
    assert "return order.total" in first["text"]
    assert [hit["text"] for hit in rest if "\n" in hit["text"]] == []


def test_an_uncertain_place_is_only_pointed_at(agent):
    assert recall(agent, "fix the login bug")[0]["text"] == "def login(email, password)"


@pytest.mark.parametrize(
    "prompt",
    [
        "no thats wrong, revert it",
        "do the same for that one too",
        "commit this and open a PR",
        "what is the weather like in Lisbon today?",
        "check",
    ],
)
def test_a_prompt_that_needs_nothing_gets_nothing(agent, prompt):
    assert recall(agent, prompt) == []


def test_nonsense_finds_nothing(agent):
    assert search(agent, "zzzqqq xylophone") == []


def test_old_prompts_neither_crowd_out_code_nor_come_for_their_own_repeats(project):
    agent = indexed(project.deployment, FILES).agent("dev")
    for number in range(13):
        said = turns(f"add an archived flag to items, part {number}", f"Items have the archived flag, part {number}")
        said += turns("commit this and open a PR", "I committed this and opened a PR", first=2)
        agent.transcript_ingest(session=f"s{number}", turns=said, wait=True)
    hits = agent.memory_search(query="add an archived flag to items")["hits"]
    assert {hit.get("path", hit["kind"]) for hit in hits[:3]} == {"shop/items.py", "conversation"}
    assert recall(agent, "commit this and open a PR") == []
