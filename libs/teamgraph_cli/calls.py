"""Typed calls over HTTP: an operation and its request go in, and its reply's model comes out."""

from typing import Any

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from teamgraph_contracts.models import Model, refusal
from teamgraph_contracts.operation import Operation, ReplyT, RequestT
from teamgraph_core.client.http import Client
from teamgraph_core.errors import TeamgraphError

_MIN_TIMEOUT_S = 70
# The gateway's own error names the slow service, so it must get here before we give up.
_TIMEOUT_MARGIN_S = 10


def call(
    client: Client,
    operation: Operation[RequestT, ReplyT],
    request: RequestT,
    *,
    timeout_s: float | None = None,
    retry_for_s: float = 0,
) -> ReplyT:
    """Call an operation and return its reply. Raises the TeamgraphError that the deployment sends."""
    timeout_s = timeout_s or max(_MIN_TIMEOUT_S, operation.timeout_s + _TIMEOUT_MARGIN_S)
    reply = client.call(operation.name, request.arguments(), timeout_s=timeout_s, retry_for_s=retry_for_s)
    try:
        # The extra fields of a newer deployment are kept, so that `--json` prints them.
        return operation.reply.model_validate(reply, extra="allow")
    except ValidationError as error:
        problem = f"The reply to {operation.name} cannot be read ({refusal(error).message})."
        raise TeamgraphError(f"{problem} Install the release of Teamgraph that {client.url} runs.") from error


def as_received(value: Any) -> Any:
    """Return a reply, or any value that holds replies, as the JSON that was sent: no default added, no field lost."""
    if isinstance(value, Model):
        aliases = {name: field.alias for name, field in type(value).model_fields.items()}
        return {aliases.get(name) or name: as_received(each) for name, each in value if name in value.model_fields_set}
    if isinstance(value, dict):
        return {key: as_received(each) for key, each in value.items()}
    if isinstance(value, list):
        return [as_received(each) for each in value]
    return to_jsonable_python(value)
