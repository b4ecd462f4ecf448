"""Stored debates, and the positions and dissent that follow from their arguments."""

from datetime import datetime

from teamgraph_broker.log.records import Record, RecordStore
from teamgraph_broker.log.state import Table
from teamgraph_contracts.operations.debates import Argument, Phase, Verdict


class DebateRecord(Record):
    topic: str
    opener: str
    person: str
    """Who is told when the judge misses the deadline."""
    participants: list[str]
    judge: str
    rounds: int
    minutes: float
    phase: Phase = "proposing"
    round: int = 1
    deadline: datetime | None = None
    asked: dict[str, int] = {}
    """Whom this phase still waits for, with the id of the request to each."""
    verdict: Verdict | None = None


ARGUMENTS = Table("debate_arguments", Argument)
DEBATES = RecordStore("debate", DebateRecord, ARGUMENTS, max_open=50, max_closed=200)


def positions(arguments: list[Argument]) -> dict[str, Argument]:
    """Return each participant's latest proposal or revision."""
    return {argument.author: argument for argument in arguments if argument.kind != "critique"}


def critiques(arguments: list[Argument], round: int) -> list[Argument]:
    return [argument for argument in arguments if argument.kind == "critique" and argument.round == round]


def dissent(arguments: list[Argument], chosen: str | None) -> list[Argument]:
    """Return the rival positions, and the objections that were neither taken back nor cited by a revision.

    Whoever last agreed with the chosen position does not dissent. With none chosen, there are only the objections.
    """
    cited = {argument.cites for argument in arguments}
    latest = {(argument.author, argument.target): argument for argument in arguments if argument.kind == "critique"}
    on_chosen = [critique for critique in latest.values() if chosen in (None, critique.target)]
    objections = [critique for critique in on_chosen if not critique.agree and critique.id not in cited]
    supporters = {chosen, *(critique.author for critique in on_chosen if critique.agree)}
    rivals = [position for author, position in positions(arguments).items() if chosen and author not in supporters]
    return sorted([*rivals, *objections], key=lambda argument: argument.id)
