"""Save, get, edit and forget."""

from contextlib import suppress
from itertools import accumulate

from teamgraph_contracts.operations import notes as api
from teamgraph_core.errors import Conflict
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge import receipts
from teamgraph_memory.notes import reading, writing
from teamgraph_memory.persistence.ids import digest
from teamgraph_memory.store.port import Node, PreconditionFailed
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()

_PAGE_CHARACTERS = 1_000_000


@routes.handle(api.MEMORY_SAVE)
async def save(memory: Memory, call: Call, request: api.MemorySave) -> api.Saved:
    id = f"note-{digest(f'{call.caller.project}/{call.key}')[:14]}"
    while True:
        stored = await memory.store.get([id, writing.tombstone_id(id)])
        if id in stored:
            return _saved(memory, stored[id])
        if stored:
            raise Conflict(f"This call saved {id} before, and the note was forgotten since. Save it in a new call.")
        with suppress(PreconditionFailed):
            return _saved(memory, await writing.save(memory, call.caller, id, request))


@routes.handle(api.MEMORY_EDIT)
async def edit(memory: Memory, call: Call, request: api.MemoryEdit) -> api.Saved:
    # The receipt is part of the edit's commit, so not even a crash lets a retry overwrite a later edit.
    receipt_id = receipts.ID_PREFIX + digest(f"{call.caller.project}/{call.operation.name}/{call.key}")
    while not (done := await memory.store.get([receipt_id])):
        with suppress(PreconditionFailed):
            draft = await writing.draft_edit(memory, call.caller, request)
            saved = _saved(memory, draft.note)
            reply = saved if request.text or request.title else saved.replace(pending=None)
            await draft.commit(receipts.receipt(receipt_id, reply))
            return reply
    return api.Saved.model_validate_json(done[receipt_id].props["reply"])


@routes.handle(api.MEMORY_FORGET)
async def forget(memory: Memory, call: Call, request: api.EntryNamed) -> api.Forgotten:
    while not (done := await memory.store.find(call.caller.project, "ForgottenNote", {"name": call.key})):
        with suppress(PreconditionFailed):
            note = await writing.writable_note(memory.store, call.caller, request.id)
            await writing.forget(memory.store, note, call.key)
    return api.Forgotten(forgotten=done[0].props["note"])


@routes.handle(api.MEMORY_GET)
async def get(memory: Memory, call: Call, request: api.EntryNamed) -> api.Entry:
    store, caller = memory.store, call.caller
    book, _, day = request.id.partition(":")
    if book == reading.JOURNAL:
        return await reading.journal_page(store, caller, day.strip())
    node = await reading.find_entry(store, caller, request.id)
    return reading.entry(node, await memory.code.view(caller)).replace(
        links=(await reading.links(store, caller, [node]))[node.id] or None,
        backlinks=await reading.backlinks(store, caller, node) or None,
    )


@routes.handle(api.MEMORY_NOTES)
async def list_notes(memory: Memory, call: Call, request: api.NotePage) -> api.Notes:
    caller, readable = call.caller, {"lane": call.caller.lanes_to_read()}
    found = await memory.store.find(
        caller.project, reading.NOTE, readable, after=request.after, limit=request.limit + 1
    )
    sizes = accumulate(len(note.props["text"]) for note in found)
    page = [note for note, size in zip(found, sizes, strict=True) if size <= _PAGE_CHARACTERS][: request.limit]
    code, links = await memory.code.view(caller), await reading.links(memory.store, caller, page)
    return api.Notes(
        notes=[reading.entry(note, code).replace(links=links[note.id] or None) for note in page],
        next=page[-1].id if len(page) < len(found) else None,
    )


def _saved(memory: Memory, note: Node) -> api.Saved:
    return api.Saved(id=note.id, lane=note.props["lane"], pending="vector" if memory.embedder else None)
