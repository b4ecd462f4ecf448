"""Debates as they are stored, and what their arguments add up to."""

from datetime import datetime

from teamgraph_broker.log.register import Numbered, Register
from teamgraph_broker.log.state import Table, Transaction
from teamgraph_contracts.operations.debates import Argument, Phase, Verdict


class Floor(Numbered):
    topic: str
    opener: str
    person: str
    """Who is told when the judge stays silent."""
    participants: list[str]
    judge: str
    rounds: int
    minutes: float
    phase: Phase = "proposing"
    round: int = 1
    deadline: datetime | None = None
    asked: dict[str, int] = {}
    """Whom this phase still waits for, with the message that asked them."""
    verdict: Verdict | None = None


ARGUMENTS = Table("debate_arguments", Argument)
DEBATES = Register("debate", Floor, most_open=50, closed_kept=200, parts=[ARGUMENTS])


def arguments_of(transaction: Transaction, floor: Floor) -> list[Argument]:
    return transaction.all(ARGUMENTS.of(floor.id))


def positions(arguments: list[Argument]) -> dict[str, Argument]:
    """Each participant's latest proposal or revision."""
    return {each.author: each for each in arguments if each.kind != "critique"}


def critiques(arguments: list[Argument], round: int) -> list[Argument]:
    return [each for each in arguments if each.kind == "critique" and each.round == round]


def dissent(arguments: list[Argument], chosen: str | None) -> list[Argument]:
    """The rival positions, and the objections that nobody took back or worked in.

    Whoever last agreed with the chosen position does not dissent. With none chosen, there are only the objections.
    """
    cited = {each.cites for each in arguments}
    last_words = {(each.author, each.target): each for each in arguments if each.kind == "critique"}
    on_chosen = [each for each in last_words.values() if chosen in (None, each.target)]
    objections = [each for each in on_chosen if not each.agree and each.id not in cited]
    content = {chosen, *(each.author for each in on_chosen if each.agree)}
    rivals = [each for each in positions(arguments).values() if chosen and each.author not in content]
    return sorted([*rivals, *objections], key=lambda each: each.id)
