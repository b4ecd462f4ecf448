"""Compares a client's manifest with the index, and records which branch and which overlays are in use."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.operations.indexing import Differences, IndexPlan, Manifest, Revision, SkippedFile
from teamgraph_contracts.parsed import PARSER_VERSION
from teamgraph_contracts.policy.document import ProjectSection
from teamgraph_core.errors import Conflict
from teamgraph_core.indexing.limits import MANIFEST_PART_FILES, in_scope, part_of
from teamgraph_memory.code.outlines import digest_of
from teamgraph_memory.code.view import CodeView
from teamgraph_memory.store.port import Commit, GraphStore, Node

OVERLAY = "Overlay"
_SKIPPED = "SkippedFile"
_RENEW_OVERLAY_AFTER = timedelta(minutes=10)


async def compare(store: GraphStore, view: CodeView, manifest: Manifest) -> Differences:
    """Return how a manifest differs from a view. A redundant overlay entry is asked for again, which removes it."""
    indexed = {path: view.file(path) for path in manifest.files}
    new = [path for path, file in indexed.items() if not file]
    changed = [
        path
        for path, file in indexed.items()
        if file and (not file.is_current(manifest.files[path]) or view.is_redundant(path))
    ]
    missing = [
        path
        for path in (view.tracked.files.keys() | view.overlay.files.keys()) - manifest.files.keys()
        if part_of(path, manifest.parts) == manifest.part and in_scope(path, manifest.scopes)
        if view.file(path) or view.is_redundant(path)
    ]
    records = await store.get([_skipped_id(view.project, path) for path in new if not view.is_redundant(path)])
    skipped = (node.props for node in records.values())
    return Differences(
        new=new,
        changed=changed,
        missing=sorted(missing)[:MANIFEST_PART_FILES],
        more_missing=len(missing) > MANIFEST_PART_FILES,
        skipped={file["path"]: file["reason"] for file in skipped if file["hash"] == manifest.files[file["path"]]},
    )


async def record_skipped(store: GraphStore, project: str, files: Sequence[SkippedFile]) -> None:
    """Remember the files that were skipped for their content, so that no client uploads them again."""
    if nodes := [Node(_skipped_id(project, file.path), _SKIPPED, file.to_wire()) for file in files]:
        await store.commit(Commit(project, nodes))


async def read_plan(store: GraphStore, caller: Caller, policy: ProjectSection) -> IndexPlan:
    found = await store.get([_branch_id(caller.project)])
    props = next((node.props for node in found.values()), {})
    tracked = Revision(**{name: props[name] for name in Revision.model_fields if name in props})
    return IndexPlan(
        tracked=tracked,
        branch=policy.branch or tracked.branch,
        pinned=bool(policy.branch),
        yours=props.get("indexed_from") == caller.checkout,
        exclude=policy.exclude,
    )


async def track(store: GraphStore, caller: Caller, plan: IndexPlan, revision: Revision) -> None:
    """Record the tracked branch's revision. Raises Conflict if it is of another branch."""
    if plan.branch not in ("", revision.branch) and (plan.pinned or not plan.yours):
        raise Conflict(
            f"This project tracks the branch {plan.branch!r}, not {revision.branch!r}. Index yours as an overlay, "
            "or set `branch` under [project] in teamgraph.toml and run `teamgraph apply`."
        )
    if revision.to_wire() != plan.tracked.to_wire():
        node = Node(
            _branch_id(caller.project), "TrackedBranch", {**revision.to_wire(), "indexed_from": caller.checkout}
        )
        await store.commit(Commit(caller.project, [node]))


async def keep_overlay(store: GraphStore, caller: Caller) -> None:
    """Postpone the expiry of the caller's overlay."""
    id, now = "overlay-" + digest_of((caller.project, caller.checkout)), datetime.now(UTC)
    known = (await store.get([id])).get(id)
    if not known or now - datetime.fromisoformat(known.props["time"]) > _RENEW_OVERLAY_AFTER:
        node = Node(id, OVERLAY, {"checkout": caller.checkout, "time": now.isoformat()})
        await store.commit(Commit(caller.project, [node]))


def _skipped_id(project: str, path: str) -> str:
    return "skipped-" + digest_of([project, path, str(PARSER_VERSION)])


def _branch_id(project: str) -> str:
    return "branch-" + digest_of([project])
