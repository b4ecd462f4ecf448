"""Redacts secrets that were stored before the redaction rules recognised them."""

import heapq
import json

from teamgraph_broker.log.state import State, Transaction
from teamgraph_contracts.operations.maintenance import Findings
from teamgraph_contracts.operations.upkeep import Page
from teamgraph_core.redaction import redact_values

_PAGE_ROWS = 500
_PAGE_CHARACTERS = 250_000
"""Keeps a page's changes within one entry of the log, and the broker responsive."""


def redact_page(state: State, tx: Transaction, after: str) -> Page:
    """Redact the next rows of every table: mail, posts, tasks, debates, runs and the rest."""
    start = tuple(json.loads(after or "[]"))
    keys = ((table, key) for table, rows in state.tables.items() for key in rows if (table, key) > start)
    characters, last = 0, None
    for last in heapq.nsmallest(_PAGE_ROWS, keys):
        table, key = last
        row = state.tables[table][key]
        if (redacted := redact_values(row)) != row:
            tx.put_row(table, key, redacted)
        characters += len(str(row))
        if characters > _PAGE_CHARACTERS:
            break
    count = len(tx.changes())
    findings = Findings(changed={"records_redacted": count} if count else {})
    return Page(findings=findings, next=json.dumps(last) if last else None)


def holds_secret(entry: bytes) -> bool:
    """Return whether a stored entry of the log holds a secret."""
    content = json.loads(entry)
    return bool(redact_values(content) != content)
