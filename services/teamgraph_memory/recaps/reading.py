"""Reads the recaps of the caller's person, as far as the caller may see them."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Self

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.presence import TEAM_STATUS, TeamStatus
from teamgraph_contracts.operations.recaps import Recap, TestRun
from teamgraph_core.paths import selected
from teamgraph_memory.code.manifests import read_plan
from teamgraph_memory.recaps.records import RECAP, USUAL_BRANCH, Record
from teamgraph_memory.recaps.selection import Choice, choose, is_current, is_on_branch
from teamgraph_memory.recaps.wording import format_recap
from teamgraph_memory.store.port import GraphStore
from teamgraph_runtime.context import Runtime


class OwnRecaps:
    def __init__(self, runtime: Runtime, caller: Caller, tracked: str, exclude: Sequence[str], records: list[Record]):
        self._bus = runtime.bus
        self._caller = caller
        self._exclude = exclude
        self._now = datetime.now(UTC)
        self._records = [record for record in records if is_current(record, tracked, self._now.timestamp())]
        self.tracked = tracked

    @classmethod
    async def read(cls, runtime: Runtime, store: GraphStore, caller: Caller) -> Self:
        plan = await read_plan(store, caller, (await runtime.directory.policy(caller.project)).project)
        nodes = await store.find(caller.project, RECAP, {"person": caller.person, "lane": caller.read_lanes})
        return cls(runtime, caller, plan.branch or USUAL_BRANCH, plan.exclude, [Record.of(node) for node in nodes])

    def has_worked(self, session: str) -> bool:
        return any(record.session == session and (record.files or record.remaining) for record in self._records)

    async def before(self, session: str, after: float = 0) -> Recap | None:
        """Return the recap that a session of the caller takes up, from those that were active after that time."""
        caller = self._caller
        here = [
            record
            for record in self._records
            if is_on_branch(record, caller.branch, self.tracked, caller.checkout) and record.session != session
        ]
        # The caller's agent runs one session at a time, so its earlier ones are over.
        choice = choose(here, await self._running([record for record in here if record.author != caller.name]))
        return self._recap(choice) if choice and choice.record.active > after else None

    async def of_each_branch(self) -> list[Recap]:
        running = await self._running(self._records)
        branches = {record.branch for record in self._records}
        choices = (choose([record for record in self._records if record.branch == branch]) for branch in branches)
        recaps = [self._recap(choice, choice.record.session in running) for choice in choices if choice]
        return sorted(recaps, key=lambda recap: recap.time, reverse=True)

    async def _running(self, records: Sequence[Record]) -> set[str]:
        """Return the sessions among these that have not ended, and are the latest of an agent that is online."""
        latest = {record.author: record.session for record in sorted(self._records, key=lambda each: each.active)}
        unended = [record for record in records if not record.ended and latest[record.author] == record.session]
        if not unended:
            return set()
        team = await self._bus.call(TEAM_STATUS, TeamStatus(), Caller.service("memory", self._caller.project))
        online = {agent.name for agent in team.agents if agent.status != "offline"}
        return {record.session for record in unended if record.author in online}

    def _recap(self, choice: Choice, running: bool = False) -> Recap:
        record, edited_since = choice.record, choice.record.edited_at > choice.record.tested_at
        test = TestRun(command=record.test_command, exit_code=record.exit_code, edited_since=edited_since)
        recap = Recap(
            session=record.session,
            agent=record.author,
            branch=record.branch,
            time=datetime.fromtimestamp(record.active, UTC),
            goal=record.goal or None,
            last_request=record.last_request or None,
            files=[path for path in record.files if self._may_show(path)],
            test=test if test.command else None,
            remaining=record.remaining,
            last_words=None if record.remaining else record.last_words or None,
            since=(choice.since and choice.since.goal) or None,
            running=running,
        )
        return recap.replace(text=format_recap(recap, self._now))

    def _may_show(self, path: str) -> bool:
        return selected(path, self._caller.read_paths) and not (self._exclude and selected(path, self._exclude))
