"""Counts tokens for each agent, step and run, from the growth of each session's total."""

from datetime import datetime, timedelta

from teamgraph_broker.log.state import Table, Transaction
from teamgraph_broker.presence.roster import ROSTER
from teamgraph_broker.workflow.records import RUNS, USAGE, RunRecord
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.evidence import StepUsage, Tokens, total_tokens
from teamgraph_contracts.models import Model, suggest
from teamgraph_contracts.operations.shipping import UsageReport
from teamgraph_core.errors import Forbidden, Invalid

_MAX_SESSIONS = 2000
_MAX_TURNS = 20
_CLOSING_WORDS = timedelta(minutes=5)
"""What an agent uses this soon after it completed a step, with nothing else to do, belongs to that step."""


class SessionTotal(Model):
    tokens: Tokens
    updated: datetime


class Turn(Model):
    """An agent's work on a step, from the request to its completion."""

    run: int
    step: str
    asked: datetime
    ended: datetime
    counted: bool = False


SESSIONS = Table("session_tokens", SessionTotal)
TURNS = Table("run_turns", Turn)


def end_turn(tx: Transaction, run: RunRecord, agent: str, role: str) -> None:
    asked = (run.asks[role].sent if role in run.asks else None) or run.updated
    turn = Turn(run=run.id, step=run.step.name, asked=asked, ended=tx.now)
    tx.append(TURNS.of(agent), turn, max_length=_MAX_TURNS)


def count(tx: Transaction, caller: Caller, report: UsageReport) -> None:
    agent = _require_agent(caller, report)
    place = _named_step(tx, report) if report.run is not None or report.step else _step_at_work(tx, agent, report)
    growth = _record_total(tx, report)
    if growth == Tokens():
        return
    if member := tx.get(ROSTER, agent):
        tx.put(ROSTER, agent, member.replace(tokens=total_tokens([member.tokens or Tokens(), growth])))
    if place and RUNS.is_stored(tx, place[0]):
        table, key = USAGE.of(place[0]), f"{place[1]}/{agent}"
        total = total_tokens([tx.get(table, key) or Tokens(), growth])
        tx.put(table, key, StepUsage(agent=agent, step=place[1], **total.model_dump()))


def _require_agent(caller: Caller, report: UsageReport) -> str:
    if caller.kind != "agent":
        if report.agent is None:
            raise Invalid("agent: say whose session it is.")
        return report.agent
    if report.agent not in (None, caller.name):
        raise Forbidden(f"{caller.name} can report only its own tokens.")
    return caller.name


def _record_total(tx: Transaction, report: UsageReport) -> Tokens:
    """Store the session's total, and return by how much it has grown. A late or repeated report adds nothing."""
    stored, new = tx.get(SESSIONS, report.session), report.tokens
    old = stored.tokens if stored else Tokens()
    cost = (new.cost_usd or 0) - (old.cost_usd or 0)
    growth = Tokens(
        input=max(new.input - old.input, 0),
        cached=max(new.cached - old.cached, 0),
        output=max(new.output - old.output, 0),
        cost_usd=cost if round(cost, 6) > 0 else None,
    )
    if growth != Tokens():
        tx.put(SESSIONS, report.session, SessionTotal(tokens=total_tokens([old, growth]), updated=tx.now))
    if tx.count(SESSIONS) > _MAX_SESSIONS:
        sessions = zip(tx.keys(SESSIONS), tx.all(SESSIONS), strict=True)
        tx.delete(SESSIONS, min(sessions, key=lambda session: session[1].updated)[0])
    return growth


def _named_step(tx: Transaction, report: UsageReport) -> tuple[int, str]:
    if report.run is None:
        raise Invalid("run: say which run the step belongs to.")
    run = RUNS.find(tx, report.run)
    names = [step.name for step in run.steps]
    if report.step and report.step not in names:
        raise Invalid(f"step: run {run.id} has no step {report.step!r}.{suggest(report.step, names)}")
    return run.id, report.step or run.step.name


def _step_at_work(tx: Transaction, agent: str, report: UsageReport) -> tuple[int, str] | None:
    """Return the run and step that the tokens were used for. A report comes late, when the next may be asked for."""
    at = datetime.fromisoformat(report.at) if report.at else tx.now
    turns = dict(zip(tx.ids(TURNS.of(agent)), tx.all(TURNS.of(agent)), strict=True))
    if report.at:
        completed = [turn for turn in turns.values() if turn.asked <= at <= turn.ended]
    else:
        completed = [turn for turn in reversed(turns.values()) if not turn.counted]
    for id, turn in turns.items():
        tx.put(TURNS.of(agent), id, turn.replace(counted=True))
    if completed:
        return completed[0].run, completed[0].step
    asked = [
        (request.message, run.id, run.step.name)
        for run in tx.all(RUNS.open)
        for request in run.asks.values()
        if request.to == agent and (request.sent is None or request.sent <= at)
    ]
    if asked:
        return min(asked)[1:]
    recent = [turn for turn in turns.values() if turn.ended <= at <= turn.ended + _CLOSING_WORDS]
    return (recent[-1].run, recent[-1].step) if recent else None
