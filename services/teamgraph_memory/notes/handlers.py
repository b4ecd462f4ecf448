"""The operations on notes."""

from itertools import accumulate

from teamgraph_contracts.operations import notes as api
from teamgraph_memory.context import Memory
from teamgraph_memory.notes import reading, writing
from teamgraph_memory.persistence.writes import transact, write_once
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Memory]()

_MAX_PAGE_CHARS = 1_000_000


@routes.handle(api.MEMORY_SAVE)
async def save(memory: Memory, call: Call, request: api.MemorySave) -> api.Saved:
    saved = await transact(memory.store, lambda: writing.prepare_save(memory.store, memory.code, call, request))
    return saved.replace(pending="vector") if memory.embedder else saved


@routes.handle(api.MEMORY_EDIT)
async def edit(memory: Memory, call: Call, request: api.MemoryEdit) -> api.Saved:
    store = memory.store
    saved = await write_once(store, call, lambda: writing.prepare_edit(store, memory.code, call.caller, request))
    return saved.replace(pending="vector") if memory.embedder and (request.text or request.title) else saved


@routes.handle(api.MEMORY_FORGET)
async def forget(memory: Memory, call: Call, request: api.EntryReference) -> api.Forgotten:
    return await write_once(memory.store, call, lambda: writing.prepare_forget(memory.store, call, request.id))


@routes.handle(api.MEMORY_GET)
async def get(memory: Memory, call: Call, request: api.EntryReference) -> api.Entry:
    store, caller = memory.store, call.caller
    prefix, _, day = request.id.partition(":")
    if prefix == reading.JOURNAL:
        return await reading.journal_page(store, caller, day.strip())
    node = await reading.find_entry(store, caller, request.id)
    return reading.to_entry(node, await memory.code.view(caller)).replace(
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
    page = [note for note, size in zip(found, sizes, strict=True) if size <= _MAX_PAGE_CHARS][: request.limit]
    code, links = await memory.code.view(caller), await reading.links(memory.store, caller, page)
    return api.Notes(
        notes=[reading.to_entry(note, code).replace(links=links[note.id] or None) for note in page],
        next=page[-1].id if len(page) < len(found) else None,
    )
