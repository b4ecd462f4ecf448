"""Redacts a request that the gateway passed on verbatim, so that its checks could prove themselves first."""

from typing import Any

from teamgraph_contracts.operation import RequestT
from teamgraph_core.redaction import redact_values

_EXAMPLES = ("bad", "good")


def redacted(request: RequestT) -> RequestT:
    """Return the request without secrets. An example that holds one is left out, since it proves nothing redacted."""
    return request.parse(redact_values(_without_secret_examples(request.arguments())))


def _without_secret_examples(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_secret_examples(item) for item in value]
    if not isinstance(value, dict):
        return value
    # A rule or a command may be called `bad` too, but only a check has a text as its `kind` beside it.
    examples = _EXAMPLES if isinstance(value.get("kind"), str) else ()
    return {
        key: _without_secret_examples(item)
        for key, item in value.items()
        if key not in examples or redact_values(item) == item
    }
