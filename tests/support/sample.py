"""A small project that has used every feature which stores something, and the questions that show it."""

from teamgraph_core.client.http import Client
from tests.support.project import Api

POLICY = """
version = 1

[project]
name = "shop"
platforms = ["web"]
exclude = ["vendor/**"]
lanes = ["qa"]

[roles.dev]
description = "Writes the code."
paths = { read = ["**"], create = ["src"], modify = ["src"] }
lanes = { read = ["shared"], write = ["shared"] }

[roles.rev]
toolsets = ["messages", "memory", "code", "knowledge", "board", "debate", "workflow"]

[agents.dev]
skills = ["python"]

[agents.rev]
client = "codex"

[workflow]
default = "quick"

[[workflow.steps.quick]]
name = "change"
roles = ["dev"]

[[workflow.steps.quick]]
name = "review"
roles = ["rev"]
on_reject = "change"

[experts.billing]
description = "Knows how invoices are made."
paths = ["src/**"]
"""

FILES = {
    "src/tax.py": "def tax(amount):\n    return round(amount * 0.2, 2)\n",
    "src/cart.py": "from tax import tax\n\n\ndef total(amount):\n    return amount + tax(amount)\n",
    "README.md": "# Shop\n\nThe basket is summed in `src/cart.py`.\n",
}

QUESTIONS = (
    ("dev", "project_get", {}),
    ("dev", "memory_notes", {}),
    ("rev", "memory_notes", {}),
    ("dev", "memory_get", {"id": "Rounding"}),
    ("dev", "memory_search", {"query": "支付回调", "limit": 1, "without": ["vector"]}),
    ("dev", "memory_search", {"query": "refunds", "kinds": ["conversation"], "limit": 1, "without": ["vector"]}),
    ("dev", "memory_search", {"query": "basket", "kinds": ["doc"], "limit": 1, "without": ["vector"]}),
    ("dev", "code_explore", {"target": "tax", "question": "callers"}),
    ("rev", "message_wait", {"timeout_s": 0}),
    ("dev", "message_wait", {"timeout_s": 0}),
    ("dev", "task_list", {}),
    ("dev", "task_list", {"id": 1}),
    ("dev", "channel", {"name": "general", "after": 0}),
    ("dev", "debate", {"id": 1}),
    ("dev", "workflow", {"id": 1}),
    ("dev", "knowledge_query", {"query": "cents", "type": "decision", "limit": 1}),
    ("dev", "knowledge_guard", {"description": "money floats", "files_changed": ["src/tax.py"]}),
)

_VOLATILE = {"age", "score", "notices"}


def fill(deployment):
    """Return the project, and its agents' tokens by name. It uses only what every release offers."""
    project = deployment.project(POLICY, FILES)
    dev, rev = project.agent("dev"), project.agent("rev")
    project.cli("index")
    _remember(dev, rev)
    _learn(dev)
    _work_together(project, dev, rev)
    project.cli("index", "--wait")
    return project, {"dev": dev.token, "rev": rev.token}


def _remember(dev, rev):
    rounding = dev.memory_save(title="Rounding", text="Invoices round half-even", cites=["src/tax.py"], tags=["money"])
    dev.memory_save(text='支付回调需要幂等处理 🧾\u2028"See" [[Rounding]]\r\n', links=[rounding["id"]])
    dev.memory_save(text="The cache is mine to clean", lane="private")
    rev.memory_save(text="The staging card is declined on purpose", lane="qa")
    dev.memory_forget(id=dev.memory_save(text="A wrong guess")["id"])
    dev.activity_record(session="monday", read=["src/cart.py"], edited=["src/tax.py"], commands=["pytest"])
    turn = {"id": "1", "speaker": "user", "text": "Refunds take three days", "time": "2025-03-31T09:00:00Z"}
    dev.transcript_ingest(session="monday", turns=[turn], wait=True)


def _learn(dev):
    dev.knowledge_decide(title="Amounts are whole cents", reasoning="Floats drift", files=["src/tax.py"])
    rule = {"title": "Money is never a float", "type": "business", "paths": ["src/**"], "forbid": "float"}
    heard = dev.knowledge_ingest(source="Finance", role="client", feedback="No floats for money", rules=[rule])
    dev.knowledge_violations(action="record", rule_id=heard["rule_ids"][0], detected_by="review")


def _work_together(project, dev, rev):
    """It leaves no lease or deadline running, since those would end as the sample ages."""
    first = dev.task_add(title="Round the tax", detail="Half-even", priority="high")
    dev.task_add(title="Round the total", depends_on=[first["id"]], assignee="rev")
    dev.channel(name="general", text="Starting on the rounding")
    debate = dev.debate(action="open", text="Where do we round?", participants=["dev", "rev"], judge="@owner")
    dev.debate(action="propose", id=debate["debates"][0]["id"], text="On each line")
    dev.debate(action="cancel", id=debate["debates"][0]["id"])
    project.cli("run", "start", "Fix the rounding", TEAMGRAPH_TOKEN=dev.token)
    dev.workflow(action="cancel", id=1, note="Later")
    asked = dev.message_send(to="rev", text="Is the rounding right?")
    rev.message_send(reply_to=asked["id"], text="It is.")
    dev.message_send(to="rev", text="And the totals?", file="src/cart.py")


def ask(url, tokens, questions=QUESTIONS):
    """The replies, without what changes by itself."""
    agents = {name: Api(Client(url, token)) for name, token in tokens.items()}
    return [_lasting(getattr(agents[who], operation)(**arguments)) for who, operation, arguments in questions]


def kept(now, then):
    """`now`, without the fields that were added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: kept(value, then[name]) for name, value in now.items() if name in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(kept, now, then))
    return now


def _lasting(value):
    if isinstance(value, dict):
        return {name: _lasting(item) for name, item in value.items() if name not in _VOLATILE}
    return [_lasting(item) for item in value] if isinstance(value, list) else value
