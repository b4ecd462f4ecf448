import pytest

from tests.support.chat import Chat
from tests.support.deployment import Deployment

POLICY = """
[experts.orders]
description = "Orders and refunds"
seed = "docs/orders.md"

[experts.auth]
description = "Who may do what"
paths = ["auth/**"]
model = "openai:scripted"

[roles.outsider.paths]
read = ["**", "!payroll/**"]
"""
FILES = {
    "docs/orders.md": "Refunds go back to the card.\n",
    "orders/refund.py": "from auth.guard import allowed\n\ndef refund(order):\n    return allowed(order.age < 30)\n",
    "auth/guard.py": "def allowed(order):\n    return not order.guest\n",
    "payroll/salaries.py": "from auth.guard import allowed\n\ndef bonus(order):\n    return allowed(order) * 7431\n",
}


@pytest.fixture(scope="package")
def chat():
    with Chat() as server:
        yield server


@pytest.fixture(scope="package")
def staffed(tmp_path_factory, chat):
    """A deployment whose experts use the scripted model, in a process of their own."""
    settings = {
        **chat.environment(),
        "TEAMGRAPH_EXPERT_MODEL": "anthropic:claude-sonnet-4-6",
        "TEAMGRAPH_EXPERT_STEPS": "6",
        "TEAMGRAPH_EMBEDDER": "none",
    }
    others = ("gateway", "broker", "memory", "ingestion")
    with Deployment(tmp_path_factory.mktemp("experts"), *others, together=True, settings=settings) as running:
        running.start("experts")
        yield running


@pytest.fixture
def shop(staffed):
    return staffed.project(POLICY, FILES)
