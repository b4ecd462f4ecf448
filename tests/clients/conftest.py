import pytest

from tests.clients.rig.clients import Clients

SHOP = {"src/cart.py": "TAX = 0.1\n\n\ndef total(prices):\n    return sum(prices) * (1 + TAX)\n"}


@pytest.fixture
def shop(deployment):
    """A repository that `teamgraph init` alone has set up for the three clients."""
    project = deployment.project(files=SHOP)
    project.cli("init", "--client=claude", "--client=codex", "--client=gemini")
    return project


@pytest.fixture
def clients(shop):
    with Clients(shop.root, shop.environment(TEAMGRAPH_HOOK_DEADLINE_S="15")) as running:
        yield running
