"""Builds the replies that show debates."""

from teamgraph_broker.debates.records import ARGUMENTS, DEBATES, DebateRecord
from teamgraph_broker.log.state import Transaction
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.debates import Debate, Debates
from teamgraph_core.excerpts import shortened

_DEBATES_SHOWN = 10
_BUDGET_CHARACTERS = 30_000
_PREVIEW_CHARACTERS = 100


def summary(debate: DebateRecord) -> Debate:
    return Debate.model_validate(dict(debate) | {"waiting_for": list(debate.asked)})


def show(tx: Transaction, caller: Caller, id: int | None) -> Debates:
    """Return one debate with its arguments, or the latest debates. An agent gets a long debate's start shortened."""
    if id is None:
        return latest(tx, _DEBATES_SHOWN)
    debate, arguments = DEBATES.find(tx, id), tx.all(ARGUMENTS.of(id))
    if caller.kind == "agent":
        if debate.phase == "proposing":
            # Seeing another's proposal first would anchor one's own.
            arguments = [argument for argument in arguments if argument.author == caller.name]
        excess = sum(len(argument.text) for argument in arguments) - _BUDGET_CHARACTERS
        for index, argument in enumerate(arguments):
            if excess > 0 and len(argument.text) > _PREVIEW_CHARACTERS:
                excess -= len(argument.text) - _PREVIEW_CHARACTERS
                arguments[index] = argument.replace(text=shortened(argument.text, _PREVIEW_CHARACTERS))
    return Debates(debates=[summary(debate).replace(arguments=arguments)])


def latest(tx: Transaction, limit: int) -> Debates:
    """Return the latest debates without their dissent, which is long."""
    debates = [
        summary(debate).replace(verdict=debate.verdict.replace(dissent=None) if debate.verdict else None)
        for debate in DEBATES.latest(tx, limit)
    ]
    return Debates(debates=debates)
