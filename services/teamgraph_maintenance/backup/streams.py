"""Exports, loads and erases the bus's streams and buckets, whichever feature made them."""

import json
from contextlib import suppress
from typing import Any

from nats.js import api

from teamgraph_contracts.archive import Message, Page, Section
from teamgraph_contracts.models import Model
from teamgraph_contracts.operations.backup import BackupRead, Records
from teamgraph_contracts.operations.people import Person
from teamgraph_core.errors import Invalid, NotFound
from teamgraph_runtime import receipts
from teamgraph_runtime.context import Runtime
from teamgraph_runtime.directory import Directory
from teamgraph_runtime.streams import StoredMessage, Streams, from_subject_token

_TOKENS, _PEOPLE, _PROJECTS = "KV_TG_TOKENS", "KV_TG_PEOPLE", "KV_TG_PROJECTS"
_RECEIPTS = f"KV_{receipts.BUCKET}"
_NOT_BACKED_UP = (
    # The broker exports the state that these three hold between them.
    *("TG_LOG", "TG_SNAPSHOTS", "KV_TG_LATEST_SNAPSHOT"),
    # These describe this particular bus.
    *("KV_TG_DEPLOYMENT", "KV_TG_RESTORE", "KV_TG_FORGETTING", _RECEIPTS),
    # A restore must not bring a used link back.
    "KV_TG_DASHBOARD_LINKS",
)
_OPTIONS = (
    *("subjects", "retention", "discard", "max_age", "max_msgs", "max_bytes", "max_msgs_per_subject"),
    *("duplicate_window", "allow_rollup_hdrs"),
)


class _Position(Model):
    sequence: int


async def sections(streams: Streams) -> list[Section]:
    return [
        Section(kind="stream", name=config.name, options={name: getattr(config, name) for name in _OPTIONS})
        for config in await streams.configs()
        if config.name and _is_backed_up(config.name)
    ]


async def export(streams: Streams, request: BackupRead) -> Records:
    name, position, page = _stream_name(request.section), request.position(_Position), Page()
    async for stored in streams.read(name, ">", after=position.sequence if position else 0):
        if stored.data or not _is_bucket(name):
            page.add(_message(stored).to_json())
        if page.is_full:
            return Records.of(page, _Position(sequence=stored.sequence))
    return Records.of(page)


async def load(runtime: Runtime, section: Section, messages: list[Message], key: str) -> None:
    """Store a page of messages. People and tokens are merged: current logins stay valid, and revoked ones revoked."""
    streams, name = runtime.bus.streams, _stream_name(section)
    options = {option: value for option, value in (section.options or {}).items() if option in _OPTIONS}
    await streams.ensure(name, options.pop("subjects", []), **options)
    for number, message in enumerate(messages):
        data = message.data or (message.text or "").encode()
        if name not in (_TOKENS, _PEOPLE):
            await streams.append(message.subject, data, headers={api.Header.MSG_ID.value: f"{key}/{number}"})
        # A deleted key leaves a marker, so this stores only what this bus has never had.
        elif not await streams.append(message.subject, data, after=0) and name == _PEOPLE:
            await _add_logins(runtime, Person.model_validate_json(data))


async def drop_ended_logins(directory: Directory) -> None:
    """Remove the revoked logins that the archive listed, which would revive the tokens minted under them."""
    live = {grant.login for grant in (await directory.grants.items()).values() if grant.kind == "login"}
    for name, person in (await directory.people.items()).items():
        logins = [login for login in person.logins if login.id in live]
        if logins != person.logins:
            await directory.people.put(name, person.replace(logins=logins))


async def erase_except_directory(streams: Streams) -> None:
    for section in await sections(streams):
        if section.name not in (_TOKENS, _PEOPLE, _PROJECTS):
            await streams.purge(section.name, ">")
    # The writes behind these receipts are gone, so a retry must take effect.
    await streams.purge(_RECEIPTS, ">")


async def unregister_projects(streams: Streams, up_to_revision: int) -> None:
    if up_to_revision:
        await streams.purge(_PROJECTS, ">", before=up_to_revision + 1)


async def erase_project(streams: Streams, project: str) -> None:
    """Erase the subjects `tg.NAME.PROJECT`, the keys `PROJECT` and `PROJECT/...`, and values that name the project."""
    for section in await sections(streams):
        if section.name == _PEOPLE:
            continue
        subjects = {subject for subject in await streams.subjects(section.name) if _subject_project(subject) == project}
        if _is_bucket(section.name):
            subjects |= {
                each.subject async for each in streams.read(section.name, ">") if _mentions_project(each.data, project)
            }
        for subject in subjects:
            await streams.purge(section.name, subject)
    async for receipt in streams.read(_RECEIPTS, ">"):
        if json.dumps(project).encode() in receipt.data:
            await streams.purge(_RECEIPTS, receipt.subject)


def _is_backed_up(name: str) -> bool:
    return name.startswith(("TG_", "KV_TG_")) and name not in _NOT_BACKED_UP


def _is_bucket(name: str) -> bool:
    return name.startswith("KV_")


def _stream_name(section: Section) -> str:
    if not _is_backed_up(section.name):
        raise Invalid(f"The stream {section.name!r} is not part of a backup.")
    return section.name


def _message(stored: StoredMessage) -> Message:
    try:
        return Message(subject=stored.subject, text=stored.data.decode())
    except UnicodeDecodeError:
        return Message(subject=stored.subject, data=stored.data)


async def _add_logins(runtime: Runtime, archived: Person) -> None:
    def merge(person: Person | None) -> Person:
        if person is None:
            raise NotFound(f"{archived.name} was removed.")
        added = [login for login in archived.logins if not person.has_login(login.id)]
        return person.replace(logins=[*person.logins, *added])

    with suppress(NotFound):
        await runtime.directory.people.change(archived.name, merge)


def _subject_project(subject: str) -> str:
    return from_subject_token("".join(subject.split(".")[2:3])).partition("/")[0]


def _mentions_project(data: bytes, project: str) -> bool:
    with suppress(ValueError, AttributeError):
        value: Any = json.loads(data)
        return project in (value.get("project"), value.get("caller", {}).get("project"))
    return False
