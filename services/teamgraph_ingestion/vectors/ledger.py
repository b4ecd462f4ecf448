"""What the replicas know together: who is embedding which texts, and which texts failed. Times are Unix seconds."""

from collections.abc import Collection, Sequence

from teamgraph_contracts.models import Model
from teamgraph_contracts.operations.status import Report

LEASE_S = 10.0
_FIRST_RETRY_S, _LAST_RETRY_S = 1.0, 3600.0
_MOST_FAILURES = 1000


class Claim(Model):
    nodes: list[str]
    until: float


class Failure(Model):
    pause_s: float
    until: float


class Ledger(Model):
    """One for each model. It holds nothing that cannot be learned again."""

    backlog: int = 0
    claims: dict[str, Claim] = {}
    failures: dict[str, Failure] = {}
    last_failure: str = ""
    outage: str = ""
    """Why nothing at all can be embedded."""

    def held(self, now: float) -> dict[str, float]:
        """The nodes to leave alone, and until when."""
        ends = {node: claim.until for claim in self.claims.values() for node in claim.nodes}
        ends |= {node: max(failure.until, ends.get(node, 0)) for node, failure in self.failures.items()}
        return {node: until for node, until in ends.items() if until > now}

    def claimed(self, worker: str, nodes: Collection[str], now: float) -> "Ledger":
        """Replace a worker's claim. No nodes end it."""
        claims = {name: claim for name, claim in self.claims.items() if name != worker and claim.until > now}
        own = {worker: Claim(nodes=list(nodes), until=now + LEASE_S)} if nodes else {}
        return self.replace(claims=claims | own)

    def failed(self, node: str, problem: str, now: float) -> "Ledger":
        pause_s = min(2 * self.failures[node].pause_s, _LAST_RETRY_S) if node in self.failures else _FIRST_RETRY_S
        failures = self.failures | {node: Failure(pause_s=pause_s, until=now + pause_s)}
        return self.replace(failures=dict(list(failures.items())[-_MOST_FAILURES:]), last_failure=problem)

    def cleared(self, nodes: Collection[str]) -> "Ledger":
        return self.replace(failures={node: failure for node, failure in self.failures.items() if node not in nodes})


def report(ledgers: Sequence[Ledger]) -> Report:
    """Sum up the ledgers of the models in use, for `status`."""
    backlog = sum(ledger.backlog for ledger in ledgers)
    failures = sum(len(ledger.failures) for ledger in ledgers)
    notices = [f"{_texts(backlog)} awaiting a vector, and found by keyword meanwhile"] if backlog else []
    for ledger in ledgers:
        if ledger.outage:
            notices.append(f"no vectors are being made: {ledger.outage}")
        elif ledger.failures:
            notices.append(f"{_texts(len(ledger.failures))} to be tried again. Last failure: {ledger.last_failure}")
    # A failed download stops both models, for the same reason.
    return Report(
        notices=list(dict.fromkeys(notices)), figures={"vector_backlog": backlog, "vector_failures": failures}
    )


def _texts(count: int) -> str:
    return "1 text is" if count == 1 else f"{count:,} texts are"
