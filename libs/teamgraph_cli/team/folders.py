"""Where a checkout's team keeps its state."""

from pathlib import Path

from teamgraph_core.local.home import home
from teamgraph_core.workspace.checkout import Checkout


def team_folder(checkout: Checkout) -> Path:
    """Return the team's folder. No sandbox shows it, only an agent's own part of it."""
    return home() / "teams" / checkout.id


def agent_folder(checkout: Checkout, agent: str) -> Path:
    return team_folder(checkout) / "agents" / agent
