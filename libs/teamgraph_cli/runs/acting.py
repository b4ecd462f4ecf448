"""Acts on a run from the command line, and then does the jobs that this makes due."""

import sys
from collections.abc import Mapping
from typing import Any, cast

from teamgraph_cli.connection import Connection
from teamgraph_cli.output import printable
from teamgraph_cli.runs import outcomes
from teamgraph_cli.runs.display import summary
from teamgraph_cli.runs.jobs import advance
from teamgraph_cli.runs.outcomes import Outcome
from teamgraph_contracts.operations import workflow as api
from teamgraph_core.client.credentials import env_agent
from teamgraph_core.client.http import Endpoint
from teamgraph_core.client.runs import Run, Runs, show_run, with_content
from teamgraph_core.errors import Conflict, Forbidden, TeamgraphError
from teamgraph_hook.guard.sandbox import in_sandbox


def act(connection: Connection, arguments: Mapping[str, Any], *, sandbox: bool = True) -> Outcome:
    """Call `workflow`, with fingerprints unless the arguments have them, and return what came of it."""
    client, checkout, run_id = connection.client, connection.checkout, arguments.get("id")
    _require_person_for(sandbox)
    described = dict(arguments) if "content" in arguments else with_content(client, checkout, arguments)
    try:
        reply = cast(Runs, connection.request(Endpoint(api.WORKFLOW.name, dict, dict), described))
    except Conflict as refusal:
        # The action may be a repeat of one whose job a crash cut off.
        if not isinstance(run_id, int) or "job" not in (run := show_run(client, run_id)):
            raise
        if (outcome := catch_up(connection, run, sandbox=sandbox)).failed:
            return outcome
        state = summary(api.Run.model_validate(outcome.reply["runs"][0], extra="allow"))
        raise Conflict(
            f"This was not taken, because an earlier action's job had to be done first. {state}"
        ) from refusal
    if outcomes.is_action(arguments):
        return follow(connection, reply, sandbox=sandbox)
    outcomes.resume(client, checkout, run_id)
    return Outcome(reply)


def follow(connection: Connection, reply: Runs, *, sandbox: bool = True) -> Outcome:
    """Do the due jobs of the run in this reply, and return what has come of it since."""
    return catch_up(connection, reply["runs"][0], sandbox=sandbox) if "job" in reply["runs"][0] else Outcome(reply)


def catch_up(connection: Connection, run: Run, *, sandbox: bool = True) -> Outcome:
    """Advance a run, and return what has come of it since it was in this state."""
    _require_person_for(sandbox)
    try:
        _advance(connection, run["id"], sandbox)
    except TeamgraphError as error:
        return outcomes.read_outcome(connection.client, run, error.message)
    return outcomes.read_outcome(connection.client, run)


def _advance(connection: Connection, run_id: int, sandbox: bool) -> None:
    if in_sandbox():
        outcomes.advance_elsewhere(connection.checkout, run_id, outcomes.WAIT_S)
    else:
        advance(connection.checkout, run_id, sandbox=sandbox, progress=show_progress)


def show_progress(line: str) -> None:
    if sys.stderr.isatty():
        print(printable(line), file=sys.stderr, flush=True)


def _require_person_for(sandbox: bool) -> None:
    if not sandbox and (env_agent() or in_sandbox()):
        raise Forbidden("Only a person may pass --no-sandbox.")
