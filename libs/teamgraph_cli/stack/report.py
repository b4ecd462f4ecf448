"""What `status` shows: the local processes, if they are ours, and each service's own report."""

from collections.abc import Iterator

from teamgraph_cli.calls import as_received, call
from teamgraph_contracts.models import Model, NoArguments
from teamgraph_contracts.operations.status import STATUS, ServiceStatus
from teamgraph_core.client.autostart import LocalStack
from teamgraph_core.client.credentials import env_token, load_login
from teamgraph_core.client.http import Client
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.local.home import home
from teamgraph_runtime.disk import disk_problem


class Process(Model):
    name: str
    pid: int | None
    restarts: int


class StackReport(Model):
    """The reply of `status`, and what this machine knows of a local stack."""

    url: str
    running: bool
    ready: bool
    services: list[ServiceStatus]
    missing: list[str]
    problems: list[str]
    store: str = ""
    embedder: str = ""
    logs: str = ""
    processes: list[Process] = []

    def settings(self) -> dict[str, str]:
        return {"store": self.store, "embedder": self.embedder, "logs": self.logs} if self.processes else {}

    def all_problems(self) -> list[str]:
        reported = dict.fromkeys(f"{each.service}: {text}" for each in self.services for text in each.problems)
        return [*self.problems, *(f"{name} is not running" for name in self.missing), *reported]

    def notices(self) -> list[str]:
        return list(dict.fromkeys(f"{each.service}: {text}" for each in self.services for text in each.notices))

    def remarks(self) -> list[str]:
        return [*(f"Problem: {each}" for each in self.all_problems()), *(f"Notice: {each}" for each in self.notices())]

    def lines(self) -> Iterator[str]:
        condition = "ready" if self.ready else "not ready" if self.running else "not running"
        yield f"Teamgraph is {condition} at {self.url}"
        yield from (f"  {name:<12} {value}" for name, value in self.settings().items())
        for process in self.processes:
            restarts = f", restarted {process.restarts}×" if process.restarts else ""
            yield f"  {process.name:<12} {f'pid {process.pid}' if process.pid else 'down'}{restarts}"
        for service in self.services:
            shown = {name: value for name, value in service.figures.items() if value or name.endswith("backlog")}
            figures = ", ".join(f"{name.replace('_', ' ')} {round(value, 2):,}" for name, value in shown.items())
            if figures or not self.processes:
                yield f"{service.service}: {figures or ('ready' if service.ready else 'not ready')}"
        yield from self.remarks()


def gather_report(url: str) -> StackReport:
    """Report on the deployment at a URL. This starts nothing, so that asking does not change the answer."""
    stack = LocalStack()
    state = stack.state if stack.supervisor_pid and stack.state["url"] == url else {}
    fields = {"url": url, "running": bool(state), "ready": False, "services": [], "missing": [], "problems": []}
    if state:
        supervisor = {"name": "supervisor", "pid": state["pid"], "restarts": 0}
        fields |= {**state["choices"], "logs": str(stack.logs), "processes": [supervisor, *state["processes"]]}
    try:
        client = Client(url, env_token() or load_login(url).token)
        fields |= as_received(call(client, STATUS, NoArguments(), timeout_s=15)) | {"running": True}
    except TeamgraphError as error:
        fields["problems"] = list(filter(None, [_why_unreachable(url, stack, error), disk_problem(home())]))
    return StackReport.model_validate(fields, extra="allow")


def _why_unreachable(url: str, stack: LocalStack, error: TeamgraphError) -> str:
    if stack.running or url not in (stack.url, stack.state.get("url")):
        return error.message
    if stack.stopped_by_user:
        return "It was stopped with `teamgraph down`. Start it with `teamgraph up --detach`."
    return f"{stack.state.get('error', 'The local stack is down.')} Start it with `teamgraph up --detach`."
