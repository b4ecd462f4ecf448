"""Expiring the team's history."""

from datetime import datetime

from teamgraph_broker.board.tasks import TASKS
from teamgraph_broker.channels import posts
from teamgraph_broker.debates.records import DEBATES
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.workflow.runs import RUNS


def forget_before(transaction: Transaction, limit: datetime) -> int:
    """Drop the posts made, and the tasks, debates and runs closed, before then. Returns how many that was."""
    closed = sum(register.forget_before(transaction, limit) for register in (TASKS, DEBATES, RUNS))
    return closed + posts.forget_before(transaction, limit)
