"""Transactions on the official driver, with its errors translated."""

import logging
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from neo4j import AsyncGraphDatabase, AsyncManagedTransaction, AsyncSession, exceptions, unit_of_work
from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt

from teamgraph_core.errors import Invalid, Unavailable
from teamgraph_memory.store.settings import Neo4jSettings

T = TypeVar("T")

Transaction = AsyncManagedTransaction | AsyncSession
"""In a session, each statement is a transaction of its own."""

TRANSACTION_TIMEOUT_S = 120
"""After this the server ends a transaction, so that a frozen replica cannot hold a partition's lock for good."""

_URI = re.compile(r"(bolt|neo4j)(\+s|\+ssc)?://[^@\s]+")
_URI_HINT = (
    "NEO4J_URI must look like bolt://host:7687 or neo4j+s://host. Credentials go in NEO4J_USER and NEO4J_PASSWORD."
)

_RACE_CODES = (
    "Neo.ClientError.Statement.EntityNotFound",
    "Neo.ClientError.Schema.ConstraintValidationFailed",
    # The driver retries this too, but on a busy server one attempt can use up its time.
    "Neo.TransientError.Transaction.DeadlockDetected",
)
"""What a concurrent commit to another partition can cause. Running the work again sees that commit."""

_SETTING_FOR = {
    "Neo.ClientError.Security.": "NEO4J_USER and NEO4J_PASSWORD",
    "Neo.ClientError.Database.DatabaseNotFound": "NEO4J_DATABASE",
}


async def rows(tx: Transaction, query: str, **parameters: Any) -> list[list[Any]]:
    result = await tx.run(query, parameters)
    return await result.values()


async def column(tx: Transaction, query: str, **parameters: Any) -> list[Any]:
    return [value for (value,) in await rows(tx, query, **parameters)]


async def collect(tx: Transaction, value: str, query: str, **parameters: Any) -> list[Any]:
    """Evaluate `value` for each row of a query without RETURN. The driver reads one list faster than many rows."""
    (values,) = await column(tx, f"{query} RETURN collect({value})", **parameters)
    return list(values)


def _is_race(error: BaseException) -> bool:
    return isinstance(error, exceptions.Neo4jError) and error.code in _RACE_CODES


class Connection:
    def __init__(self, settings: Neo4jSettings) -> None:
        if not _URI.fullmatch(settings.uri):
            raise Invalid(_URI_HINT)
        # In an outage the driver warns of every retry of every call. Our own errors say it once for each.
        logging.getLogger("neo4j").setLevel(logging.ERROR)
        password = settings.password.get_secret_value()
        try:
            self._driver = AsyncGraphDatabase.driver(
                settings.uri,
                auth=(settings.user, password) if password else None,
                connection_timeout=3,
                connection_acquisition_timeout=10,
                # Long enough for a deadlock or a stale connection, short enough to tell a caller of an outage.
                max_transaction_retry_time=1,
                initial_retry_delay=0.02,
                liveness_check_timeout=60,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (exceptions.ConfigurationError, ValueError) as error:
            raise Invalid(f"{_URI_HINT} ({error})") from error
        self._database = settings.database or None
        self.description = f"Neo4j at {settings.uri}"

    async def transact(self, work: Callable[..., Awaitable[T]], *arguments: Any, **keywords: Any) -> T:
        """Run `work(tx, ...)` as one transaction, and again after a lost race.

        Reads go to the writer too: a follower in a cluster may lack what another replica has just acknowledged.
        """
        with self._translate_errors():
            async with self._driver.session(database=self._database) as session:
                retrying = AsyncRetrying(retry=retry_if_exception(_is_race), stop=stop_after_attempt(5), reraise=True)
                bounded = unit_of_work(timeout=TRANSACTION_TIMEOUT_S)(work)
                return await retrying(session.execute_write, bounded, *arguments, **keywords)

    async def read(self, work: Callable[..., Awaitable[T]], *arguments: Any, **keywords: Any) -> T:
        """Run read-only work of one statement, in one round trip where `transact` takes three."""
        with suppress(exceptions.Neo4jError, exceptions.DriverError):
            async with self._driver.session(database=self._database) as session:
                return await work(session, *arguments, **keywords)
        # Only a managed transaction is retried.
        return await self.transact(work, *arguments, **keywords)

    async def close(self) -> None:
        await self._driver.close()

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except (exceptions.ServiceUnavailable, exceptions.SessionExpired, exceptions.ConnectionPoolError) as error:
            raise Unavailable(f"{self.description} cannot be reached. Start it, or check NEO4J_URI.") from error
        except exceptions.Neo4jError as error:
            code = error.code or ""
            setting = next((name for prefix, name in _SETTING_FOR.items() if code.startswith(prefix)), None)
            if setting:
                raise Unavailable(f"{self.description} refused us: {error.message} Check {setting}.") from error
            if isinstance(error, exceptions.ClientError) and not code.startswith("Neo.ClientError.Transaction."):
                raise
            raise Unavailable(f"{self.description} could not do the work: {error.message}") from error
