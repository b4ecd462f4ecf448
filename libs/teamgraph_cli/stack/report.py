"""What `status` shows: the local processes, if they are ours, and the services' own account of themselves."""

from collections.abc import Iterator
from typing import Any

from teamgraph_core.client.autostart import LocalStack
from teamgraph_core.client.credentials import given_token, load_login
from teamgraph_core.client.http import Client
from teamgraph_core.errors import TeamgraphError
from teamgraph_core.local.home import home
from teamgraph_runtime.disk import disk_problem

Report = dict[str, Any]


def gather(url: str) -> Report:
    """It starts nothing, so that asking does not change the answer."""
    stack = LocalStack()
    state = stack.state if stack.supervisor_pid and stack.state["url"] == url else {}
    report = {"url": url, "running": bool(state), "ready": False, "services": [], "missing": [], "problems": []}
    if state:
        supervisor = {"name": "supervisor", "pid": state["pid"], "restarts": 0}
        report |= {**state["choices"], "logs": str(stack.logs), "processes": [supervisor, *state["processes"]]}
    try:
        return report | _client(url).call("status", timeout_s=15) | {"running": True}
    except TeamgraphError as error:
        full_disk = disk_problem(home())
        return report | {"problems": [_why_silent(url, stack, error), *([full_disk] if full_disk else [])]}


def lines(report: Report) -> Iterator[str]:
    condition = "ready" if report["ready"] else "not ready" if report["running"] else "not running"
    yield f"Teamgraph is {condition} at {report['url']}"
    yield from (f"  {name:<12} {report[name]}" for name in ("store", "embedder", "logs") if name in report)
    for process in report.get("processes", []):
        restarts = f", restarted {process['restarts']}×" if process["restarts"] else ""
        yield f"  {process['name']:<12} {'pid ' + str(process['pid']) if process['pid'] else 'down'}{restarts}"
    for service in report["services"]:
        shown = {name: value for name, value in service["figures"].items() if value or name.endswith("backlog")}
        figures = ", ".join(f"{name.replace('_', ' ')} {round(value, 2):,}" for name, value in shown.items())
        if figures or "processes" not in report:
            yield f"{service['service']}: {figures or ('ready' if service['ready'] else 'not ready')}"
    yield from remarks(report)


def remarks(report: Report) -> list[str]:
    return [*(f"Problem: {each}" for each in problems(report)), *(f"Notice: {each}" for each in notices(report))]


def problems(report: Report) -> list[str]:
    return [*report["problems"], *(f"{name} is not running" for name in report["missing"]), *_said(report, "problems")]


def notices(report: Report) -> list[str]:
    return _said(report, "notices")


def _client(url: str) -> Client:
    return Client(url, given_token() or load_login(url).token)


def _said(report: Report, kind: str) -> list[str]:
    return list(dict.fromkeys(f"{each['service']}: {text}" for each in report["services"] for text in each[kind]))


def _why_silent(url: str, stack: LocalStack, error: TeamgraphError) -> str:
    if stack.running or url not in (stack.url, stack.state.get("url")):
        return error.message
    if stack.stopped_by_user:
        return "It was stopped with `teamgraph down`. Start it with `teamgraph up --detach`."
    return f"{stack.state.get('error', 'The local stack is down.')} Start it with `teamgraph up --detach`."
