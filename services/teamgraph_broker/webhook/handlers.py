"""Calls the webhook. Its URL is often its only password, so no log or error shows it."""

import asyncio
import html
import logging

import httpx

from teamgraph_broker.context import Broker
from teamgraph_broker.log.project_log import ProjectLog
from teamgraph_broker.log.state import Transaction
from teamgraph_broker.webhook import alerts
from teamgraph_broker.webhook.alerts import Alert, Attempts
from teamgraph_runtime.routes import Routes

logger = logging.getLogger(__name__)
routes = Routes[Broker]()

_INTERVAL_S = 1.0
_TEXT_CHARACTERS = 1500


@routes.background
async def call_webhook(broker: Broker) -> None:
    if broker.settings.webhook_url is None:
        return
    url = str(broker.settings.webhook_url.get_secret_value())
    async with httpx.AsyncClient(timeout=None) as http:
        async for log in broker.poll_logs(_INTERVAL_S):
            alerts.claim_due(dry_run := log.peek())
            if dry_run.changes():
                await _send_due_alerts(broker, log, http, url)


async def _send_due_alerts(broker: Broker, log: ProjectLog, http: httpx.AsyncClient, url: str) -> None:
    due: list[tuple[Alert, Attempts]] = []

    def claim(tx: Transaction) -> None:
        due[:] = alerts.claim_due(tx)

    async def send(alert: Alert, attempts: Attempts) -> None:
        if failure := await _post(http, url, _payload(log.project, name, alert, attempts)):
            logger.warning("the webhook failed (%s) on attempt %d for %s", failure, attempts.count, alert.key)
        else:
            await log.update("webhook", alerts.mark_delivered, alert.key)

    project = await broker.directory.projects.get(log.project)
    name = project.name if project else log.project
    await log.update("webhook", claim)
    await asyncio.gather(*(send(alert, attempts) for alert, attempts in due))


async def _post(http: httpx.AsyncClient, url: str, payload: dict[str, str | None]) -> str | None:
    """Return a description of the failure, or None."""
    try:
        async with asyncio.timeout(alerts.TIMEOUT_S), http.stream("POST", url, json=payload) as response:
            return None if response.is_success else f"HTTP {response.status_code}"
    except (httpx.HTTPError, TimeoutError) as error:
        return type(error).__name__


def _payload(project_id: str, project: str, alert: Alert, attempts: Attempts) -> dict[str, str | None]:
    # Chat services show `text`, and would take an agent's `<!channel>` for markup.
    text = html.escape(f"[{project}] {alert.sender}: {alert.message[:_TEXT_CHARACTERS]}", quote=False)
    return {
        "id": f"{project_id}-{alert.key}-{attempts.since.timestamp():.0f}",
        "project": project,
        "to": alert.to,
        "sender": alert.sender,
        "message": alert.message,
        "text": text,
    }
