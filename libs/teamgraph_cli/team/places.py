"""Where a checkout's team keeps its state."""

from pathlib import Path

from teamgraph_core.checkout import Checkout
from teamgraph_core.home import home


def team_folder(checkout: Checkout) -> Path:
    """No sandbox shows this folder, only an agent's own part of it."""
    return home() / "teams" / checkout.id


def agent_folder(checkout: Checkout, agent: str) -> Path:
    return team_folder(checkout) / "agents" / agent
