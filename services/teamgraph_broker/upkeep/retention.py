"""Expiring the team's history. Each function returns how many records it dropped."""

from datetime import datetime

from teamgraph_broker.board.tasks import TASKS
from teamgraph_broker.channels import posts
from teamgraph_broker.debates.records import DEBATES
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_broker.workflow.runs import RUNS


def forget_mail(transaction: Transaction, before: datetime) -> int:
    """Only messages that are settled."""
    settled = (inboxes.find(transaction, int(id))[0] for id in transaction.keys(inboxes.SETTLED))
    old = [message for message in settled if message.time < before]
    for message in old:
        inboxes.forget(transaction, message.id)
    return len(old)


def forget_work(transaction: Transaction, before: datetime) -> int:
    """The posts made, and the tasks, debates and runs closed, before then."""
    closed = sum(register.forget_before(transaction, before) for register in (TASKS, DEBATES, RUNS))
    return closed + posts.forget_before(transaction, before)
