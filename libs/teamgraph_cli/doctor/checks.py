"""The checks, in order. One that others depend on ends the run when it fails, so the last line is the cause."""

from collections.abc import Iterator
from functools import partial

from teamgraph_cli.calls import call
from teamgraph_cli.connection import cache_project_id
from teamgraph_cli.doctor import bridge, clients, runs
from teamgraph_cli.doctor.findings import CheckFailed, Finding, run_check
from teamgraph_cli.project import PROJECT_GET, Project
from teamgraph_cli.stack.nats_config import nats_version
from teamgraph_cli.stack.nats_install import find_nats_server
from teamgraph_cli.stack.report import StackReport, gather_report
from teamgraph_cli.text import decode
from teamgraph_cli.wiring.clients import CLIENTS
from teamgraph_cli.wiring.edits import is_wired
from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.search import MEMORY_SEARCH, MemorySearch
from teamgraph_contracts.policy.document import Policy
from teamgraph_contracts.policy.lanes import PRIVATE
from teamgraph_core.client.autostart import LocalStack, is_unconfigured
from teamgraph_core.client.credentials import connect, project_id, server_url
from teamgraph_core.client.http import Client
from teamgraph_core.errors import NotFound, TeamgraphError
from teamgraph_core.workspace.checkout import POLICY_FILE, Checkout
from teamgraph_hook.capture.mode import project_mode
from teamgraph_hook.capture.spool import Spool
from teamgraph_hook.records import sessions_folder, take_problem

_INIT = "Run `teamgraph init` in the repository."


def run_checks(checkout: Checkout, lanes: list[str]) -> Iterator[Finding]:
    """Run every check. This starts no stack, and leaves nothing behind in the project's memory."""
    url = server_url()
    if url == LocalStack().url or is_unconfigured(url):
        yield _nats_server()
    report = gather_report(url)
    yield from _services(report)
    if not report.ready:
        return
    try:
        cache_project_id(checkout)
        client = connect(checkout)
        project = call(client, PROJECT_GET, NoArguments())
    except TeamgraphError as error:
        is_new = isinstance(error, NotFound) and not lanes and not checkout.policy_file.is_file()
        if is_new:
            yield Finding("project", "warning", f"{checkout.root} is not registered, so nothing more was tried", _INIT)
        else:
            yield Finding("project", "failed", error.message, _INIT if isinstance(error, NotFound) else "")
        return
    yield run_check("project", partial(_policy, checkout, project), f"Mend {POLICY_FILE}, then run `teamgraph apply`.")
    yield _index(client)
    # Unless a lane is named, the note goes where no teammate can come across it.
    for lane in lanes or [PRIVATE]:
        yield run_check(f"lane {lane}" if lanes else "memory", partial(bridge.check_lane, checkout, lane))
    yield from _clients(checkout)
    yield from runs.check_jobs(checkout, client)
    yield _capture(url, project.id)


def _nats_server() -> Finding:
    def version() -> str:
        program = find_nats_server()
        return f"{'.'.join(map(str, nats_version(program)))} at {program}" if program else "`teamgraph up` installs it"

    return run_check("nats-server", version)


def _services(report: StackReport) -> Iterator[Finding]:
    logs = f"The logs are in {report.logs}." if report.logs else ""
    for problem in report.all_problems():
        yield Finding("services", "failed", problem, logs)
    if report.ready:
        yield Finding("services", "ok", f"{len(report.services)} are ready at {report.url}")
    for notice in report.notices():
        # A backlog is normal after indexing. One that is stuck has a notice of its own.
        yield Finding("services", "ok" if "awaiting a vector" in notice else "warning", notice)


def _policy(checkout: Checkout, project: Project) -> str:
    if project.id != project_id(checkout):
        raise CheckFailed(f"The token is for another project, {project.name}", "Unset TEAMGRAPH_TOKEN.")
    if not checkout.policy_file.is_file():
        return f"{project.name}, without a {POLICY_FILE}"
    stated, applied = (
        Policy.parse(each, accepted=True).to_wire() for each in (checkout.policy(decode), project.policy)
    )
    if stated != applied:
        raise CheckFailed(f"{POLICY_FILE} differs from the policy in force", "Review it, then run `teamgraph apply`.")
    return f"{project.name}, and {POLICY_FILE} is in force"


def _index(client: Client) -> Finding:
    try:
        hits = call(client, MEMORY_SEARCH, MemorySearch(query="", kinds=["code", "doc"], limit=1)).hits
    except TeamgraphError as error:
        return Finding("index", "failed", error.message)
    if not hits:
        fix = "Run `teamgraph index`. If that was done before, the store went missing: see `teamgraph restore`."
        return Finding("index", "warning", "no file of this repository is indexed", fix)
    return Finding("index", "ok", f"a search finds {hits[0].path}")


def _clients(checkout: Checkout) -> Iterator[Finding]:
    wired = [name for name in CLIENTS if is_wired(checkout.root, name)]
    if not wired:
        yield Finding("clients", "warning", "no agent client is wired up", _INIT)
    for name in wired:
        yield run_check(name, partial(clients.check_client, checkout, name))


def _capture(url: str, project: str) -> Finding:
    folder = sessions_folder(url, project)
    problem = take_problem(folder)
    if aside := sum(spool.count_set_aside() for spool in Spool.all_in(folder)):
        kept = f"records that kept failing are set aside in {folder}/spool ({aside:,}), until their agent's next start"
        return Finding("capture", "warning", f"{kept}. {problem}".strip())
    if problem:
        return Finding("capture", "warning", f"since the last checkup: {problem}")
    waiting = sum(spool.count() for spool in Spool.all_in(folder))
    mode = project_mode(folder)
    return Finding("capture", "ok", f"{mode}, and {waiting:,} records wait to be sent" if waiting else mode)
