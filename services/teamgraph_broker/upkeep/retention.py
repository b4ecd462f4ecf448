from datetime import datetime

from teamgraph_broker.board.records import TASKS
from teamgraph_broker.channels import posts
from teamgraph_broker.debates.records import DEBATES
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.mail import inboxes
from teamgraph_broker.workflow.records import RUNS
from teamgraph_contracts.operations.maintenance import Findings


def delete_history_before(tx: Transaction, cutoff: datetime) -> Findings:
    """Delete older posts and settled messages, and the tasks, debates and runs that were closed by then."""
    messages = inboxes.delete_settled_before(tx, cutoff)
    closed = sum(store.delete_closed_before(tx, cutoff) for store in (TASKS, DEBATES, RUNS))
    counts = {"messages": messages, "work_items": closed + posts.delete_before(tx, cutoff)}
    return Findings(expired={name: count for name, count in counts.items() if count})
