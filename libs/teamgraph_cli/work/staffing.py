"""Chooses the agents of an unattended run, and the client of each."""

import itertools
import re
import shutil
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from teamgraph_cli.team.launch import PROGRAMS, usable_client
from teamgraph_cli.wiring.edits import is_wired
from teamgraph_cli.work.headless import HEADLESS
from teamgraph_contracts.policy.document import Policy
from teamgraph_contracts.policy.roles import Agent
from teamgraph_core.errors import Invalid, NotFound

_NUMBER = re.compile(r"-\d+$")


def choose_agents(
    policy: Policy, roles: Collection[str], previous: Mapping[str, str], taken: Collection[str]
) -> dict[str, str]:
    """Return an agent for each role: the one it had, or else a declared one, or else a further one such as `dev-2`."""
    chosen: dict[str, str] = {}
    for role in roles:
        names = itertools.chain([previous[role]] if role in previous else [], _candidates(policy, role))
        chosen[role] = next(name for name in names if name not in taken and name not in chosen.values())
    return chosen


def declaration_of(policy: Policy, name: str, role: str) -> Agent:
    """Return an agent's settings. One that is not declared has those of the agent that it is named after."""
    models = [name, _NUMBER.sub("", name), *_declared(policy, role)]
    return next((policy.agents[each] for each in models if each in policy.agents), Agent())


def headless_client(root: Path, name: str, declared: Agent, wanted: str | None) -> str:
    """Return the agent's own client, or else the one that is wanted, or else the first that could run here."""
    client = declared.client or wanted
    if client is None:
        installed = [each for each in HEADLESS if shutil.which(PROGRAMS[each])]
        if not installed:
            raise NotFound(f"No client that can run headless is on the PATH ({', '.join(HEADLESS)}). Install one.")
        client = next((each for each in installed if is_wired(root, each)), installed[0])
    if client not in HEADLESS:
        raise Invalid(f"{name} uses {client}, which cannot run unattended. Give it one of: {', '.join(HEADLESS)}.")
    return usable_client(root, client)


def _declared(policy: Policy, role: str) -> list[str]:
    return [name for name in policy.agents if policy.role_of(name) == role]


def _candidates(policy: Policy, role: str) -> Iterator[str]:
    declared = _declared(policy, role)
    yield from declared
    stem = declared[0] if declared else role
    numbered = (f"{stem}-{number}" for number in itertools.count(2))
    yield from (name for name in itertools.chain([stem], numbered) if name not in policy.agents)
