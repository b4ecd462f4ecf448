"""What this machine remembers of unattended runs, so that `teamgraph work` can carry on after it was stopped."""

from pathlib import Path
from typing import NamedTuple

from teamgraph_cli.team.folders import team_folder
from teamgraph_contracts.evidence import Tokens
from teamgraph_contracts.operations.workflow import Run
from teamgraph_core.local.state_files import read_state, write_state
from teamgraph_core.workspace.checkout import Checkout


class Conversation(NamedTuple):
    session: str
    tokens: Tokens


def work_folder(checkout: Checkout) -> Path:
    return team_folder(checkout) / "work"


class RunRecord:
    """The client that was asked for, and each agent's conversation. Only the holder of `lock` changes it."""

    def __init__(self, checkout: Checkout, run: Run) -> None:
        # Ids begin again when a deployment is reset.
        stem = f"run-{run.id}-{int(run.started.timestamp()) if run.started else 0}"
        self.lock = work_folder(checkout) / f"{stem}.lock"
        self._file = work_folder(checkout) / f"{stem}.json"

    @property
    def exists(self) -> bool:
        return self._file.exists()

    @property
    def client(self) -> str | None:
        return read_state(self._file).get("client")

    def begin(self, client: str | None) -> None:
        write_state(self._file, read_state(self._file) | {"client": client or self.client})

    def conversation(self, key: str) -> Conversation | None:
        saved = read_state(self._file).get(key)
        return Conversation(saved["session"], Tokens.parse(saved["tokens"])) if saved else None

    def save_conversation(self, key: str, conversation: Conversation | None) -> None:
        saved = conversation and {"session": conversation.session, "tokens": conversation.tokens.to_wire()}
        write_state(self._file, read_state(self._file) | {key: saved})

    def remove(self) -> None:
        for file in (self._file, self.lock):
            file.unlink(missing_ok=True)
