"""What readers see of a debate."""

from teamgraph_broker.debates.records import DEBATES, Floor, arguments_of
from teamgraph_broker.log.state import Transaction
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.debates import Debate, Debates
from teamgraph_core.excerpts import shortened

_BUDGET_CHARACTERS = 30_000
_PREVIEW_CHARACTERS = 100


def in_brief(floor: Floor) -> Debate:
    return Debate.model_validate(dict(floor) | {"waiting_for": list(floor.asked)})


def in_full(transaction: Transaction, caller: Caller, floor: Floor) -> Debate:
    """A person sees everything. For an agent, the earliest arguments of a long debate are cut short."""
    arguments = arguments_of(transaction, floor)
    if caller.kind == "agent":
        # Seeing another's proposal first would anchor one's own.
        arguments = [each for each in arguments if floor.phase != "proposing" or each.author == caller.name]
        excess = sum(len(each.text) for each in arguments) - _BUDGET_CHARACTERS
        for index, each in enumerate(arguments):
            if excess > 0 and len(each.text) > _PREVIEW_CHARACTERS:
                excess -= len(each.text) - _PREVIEW_CHARACTERS
                arguments[index] = each.replace(text=shortened(each.text, _PREVIEW_CHARACTERS))
    return in_brief(floor).replace(arguments=arguments)


def latest(transaction: Transaction, limit: int) -> Debates:
    """Without the dissent, which is long."""
    debates = map(in_brief, DEBATES.latest(transaction, limit))
    return Debates(
        debates=[each.replace(verdict=each.verdict and each.verdict.replace(dissent=None)) for each in debates]
    )
