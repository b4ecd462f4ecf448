"""A run as the place of work of an agent or a command."""

from teamgraph_contracts.operations.workflow import Run


def run_variables(run: Run | None) -> dict[str, str]:
    """Return the variables that name a run and its ports."""
    if run is None:
        return {}
    variables = {"TEAMGRAPH_RUN": str(run.id)}
    if run.ports:
        first, last = map(str, run.ports)
        variables |= {"TEAMGRAPH_PORT": first, "TEAMGRAPH_PORT_LAST": last, "PORT": first}
    return variables
