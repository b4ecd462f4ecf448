"""Moves the experts of an `agentmesh.yml` into `teamgraph.toml`."""

import os
from pathlib import Path
from typing import Any

import tomlkit
import yaml

from teamgraph_cli.text import decode
from teamgraph_cli.wiring.edits import plan_edit
from teamgraph_contracts.policy.document import Policy
from teamgraph_core.errors import Invalid, NotFound
from teamgraph_core.workspace.checkout import POLICY_FILE, Checkout

_TOOLS = {"read_file": "read_file", "bash_readonly": "run_command"}


def import_experts(file: Path, checkout: Checkout) -> tuple[list[str], list[str]]:
    """Return the experts that were added, and those declared already. Raises Invalid or NotFound before any change."""
    if not checkout.policy_file.is_file():
        raise NotFound(f"There is no {checkout.policy_file}. Run `teamgraph init` first.")
    config = _read(file)
    experts = {str(name): _expert(file, checkout.root, config, name) for name in config["experts"]}
    try:
        Policy.parse({"experts": experts})
    except Invalid as error:
        raise Invalid(f"{file}: {error.message}") from error

    declared = checkout.policy(decode).get("experts", {})
    added = {name: expert for name, expert in experts.items() if name not in declared}

    def with_added(text: str) -> str:
        document = tomlkit.parse(text)
        document.setdefault("experts", tomlkit.table(is_super_table=True)).update(added)
        return tomlkit.dumps(document)

    if added:
        plan_edit(checkout.root, POLICY_FILE, with_added).apply()
    return list(added), [name for name in experts if name in declared]


def _read(file: Path) -> dict[str, Any]:
    try:
        config = yaml.safe_load(decode(file.read_bytes()))
    except OSError as error:
        raise NotFound(f"{file} cannot be read: {error.strerror}.") from error
    except yaml.YAMLError as error:
        raise Invalid(f"{file} is not YAML: {' '.join(str(error).split())}") from error
    if not isinstance(config, dict) or not isinstance(config.get("experts"), dict) or not config["experts"]:
        raise Invalid(f"{file} declares no experts. It needs `experts:`, with a `description:` under each name.")
    return config


def _expert(file: Path, root: Path, config: dict[str, Any], name: str) -> dict[str, Any]:
    given = config["experts"][name]
    if not isinstance(given, dict):
        raise Invalid(f"{file}: experts.{name} needs a description.")
    given = {key: value for key, value in given.items() if value is not None}

    def from_root(path: object) -> str:
        return os.path.relpath((file.parent / str(path).replace("\\", "/")).resolve(), root)

    expert: dict[str, Any] = {"description": str(given.get("description", "")).strip()}
    if "seed" in given:
        expert["seed"] = from_root(given["seed"])
    if "system_prompt" in given:
        expert["instructions"] = given["system_prompt"]
    if "tools" in given:
        tools = given["tools"] if isinstance(given["tools"], list) else [given["tools"]]
        expert["tools"] = [_TOOLS.get(str(tool), tool) for tool in tools]
    folder = from_root(config.get("working_dir") or ".")
    if folder.startswith(".."):
        raise Invalid(f"{file}: its working_dir is outside this repository. Put the file in the repository first.")
    if folder != ".":
        expert["paths"] = [f"{folder}/**"]
    # agentmesh runs the claude command, so its users may well have no key.
    expert["model"] = f"claude:{config['model']}" if config.get("model") else "claude"
    return expert
