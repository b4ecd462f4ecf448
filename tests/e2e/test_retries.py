"""Every writing operation of the contracts is called, overtaken by later changes, and retried with its key."""

import asyncio
import json
import secrets
import tomllib
from functools import partial

from teamgraph_contracts.archive import Page
from teamgraph_contracts.caller import Caller
from teamgraph_contracts.catalog import operations
from teamgraph_runtime.receipts import BUCKET
from tests.ingestion.test_index import upload
from tests.maintenance.rig import finished
from tests.support.deployment import Deployment
from tests.support.knowledge import rule
from tests.support.reported_runs import WORKTREES, ReportedRun
from tests.support.teamwork import TEAM, TeamRun

POLICY = f'{TEAM}[experts.tax]\ndescription = "Taxes"\n'
# Signs of life and the embedding of what is stored go on by themselves.
BUSY_STREAMS = ("KV_TG_PRESENCE", "KV_TG_MAINTENANCE_LEASE", "TG_VECTORS", "KV_TG_VECTORS")


class Writes:
    """Makes calls under a key, and can send them all again."""

    def __init__(self, deployment):
        self.deployment = deployment
        self.retried = set()
        self._sent = []

    def by(self, api, operation, /, **arguments):
        return self._send(operation, partial(api.client.call, operation, arguments, key=secrets.token_hex(8)))

    def by_service(self, project, operation, /, **arguments):
        key = secrets.token_hex(8)

        async def call():
            async with self.deployment.bus() as bus:
                caller = Caller.service("test", project)
                return json.loads(await bus.forward(operations()[operation], arguments, caller, key=key))

        return self._send(operation, lambda: asyncio.run(call()))

    def retry_all(self):
        before = stored(self.deployment)
        for operation, call, reply in self._sent:
            assert call() == reply, operation
            self.retried.add(operation)
        assert before and stored(self.deployment) == before
        self._sent = []

    def _send(self, operation, call):
        reply = call()
        self._sent.append((operation, call, reply))
        return reply


def stored(deployment):
    """Read all that a backup would hold, apart from what changes by itself."""
    found = {}
    for section in deployment.owner.call("backup_plan")["sections"]:
        request = {"section": section}
        while request and section["name"] not in BUSY_STREAMS:
            page = deployment.owner.call("backup_read", request)
            records = [json.loads(line) | {"vector": None} for line in Page.unpack(page["records"]).lines]
            found.setdefault((section["kind"], section["name"]), []).extend(records)
            request = page.get("cursor") and request | {"cursor": page["cursor"]}
    return found


def packed(record):
    page = Page()
    page.add(json.dumps(record).encode())
    return page.pack()


def write_teamwork(writes, shop, neo, dev):
    owner = shop.owner
    writes.by(neo, "loan_take", lender="doc", reason="A typo")
    writes.by(neo, "loan_release", lender="doc")
    neo.loan_take(lender="doc", reason="Another typo")
    writes.by(dev, "agent_logon")
    writes.by(dev, "team_status", status="busy", doing="Rounding")
    writes.by(dev, "agent_logoff")
    dev.team_status(status="busy", doing="Refunds")
    writes.by(dev, "channel", text="Rounding is next")
    asked = writes.by(dev, "message_send", to="neo", text="Which way do we round?")
    writes.by_service(shop.id, "requests_withdraw", ids=[asked["id"]])
    writes.by_service(shop.id, "history_expire", before="2000-01-01T00:00:00Z")
    writes.by_service(shop.id, "history_redact")
    task = writes.by(neo, "task_add", title="Round")["id"]
    writes.by(dev, "task_claim", id=task)
    writes.by(neo, "task_update", id=task, title="Round")  # It changes nothing, so the log holds no entry for it.
    owner.task_update(id=task, title="Round half-even")
    writes.by(dev, "file_reserve", paths=["src/tax.py"], reason="Rounding")
    dev.file_reserve(paths=["src/tax.py"], release=True)
    debate = writes.by(neo, "debate", action="open", text="Where?", participants=["dev", "rev"])["debates"][0]["id"]
    writes.by(owner, "debate_appoint", id=debate, judge="@owner")
    owner.debate_appoint(id=debate, judge="val")

    run = TeamRun(shop)
    run.go_to("validation")
    for round in (1, 2, 3):
        run.reject("doc", "validation", f"Objection {round}")
        run.complete("dev", "validation", "approved")
        if round < 3:
            run.complete("neo", "feedback")
    writes.by(owner, "run_unblock", id=run.id)
    writes.by(neo, "commit_check")
    writes.by(neo, "workflow", action="start", title="Refunds")


def write_shipping(writes, deployment):
    project = deployment.project(WORKTREES, {"src/tax.py": "RATE = 0.19\n"}, name="till")
    run, owner = ReportedRun(project), project.owner
    writes.by(owner, "run_assign", id=run.id, agents={"dev": "dev"})
    writes.by(owner, "run_prepared", **run.make_worktree())
    writes.by(run.agents["dev"], "run_changes", id=run.id, paths=["src/cart.py"])
    writes.by(run.agents["dev"], "usage_report", session="monday", tokens={"output": 10})
    run.agents["dev"].usage_report(session="monday", tokens={"output": 30})
    run.implement()
    writes.by(owner, "run_verified", **run.results())
    run.complete("rev", "review", "approved")
    run.complete("neo", "commit")
    writes.by(owner, "run_committed", **run.make_commit())
    writes.by(owner, "run_landing", id=run.id, outcome="failed", content=run.content())
    owner.workflow(action="cancel", id=run.id)
    writes.by(owner, "run_shelved", id=run.id)


def write_memory(writes, shop, neo, dev):
    note = writes.by(dev, "memory_save", text="We round up")["id"]
    writes.by(dev, "memory_edit", id=note, text="We round down")
    neo.memory_edit(id=note, text="We round half-even")
    writes.by(dev, "memory_forget", id=dev.memory_save(text="A mistake")["id"])
    turns = [{"id": "1", "speaker": "user", "text": "How do we round?"}]
    writes.by(dev, "transcript_ingest", session="monday", turns=turns)
    writes.by(dev, "transcript_forget", session="monday")
    dev.transcript_ingest(session="monday", turns=[turns[0] | {"id": "2", "text": "And refunds?"}])
    writes.by(dev, "activity_record", session="monday", edited=["src/tax.py"], commands=[])

    finding = {"question": "Rate?", "answer": "19", "asker": "dev", "time": "2026-01-01T00:00:00Z", "sources": {}}
    finding |= {"audience": {"paths": ["**"], "lanes": ["shared"]}, "trail": [], "usage": {}}
    writes.by_service(shop.id, "investigation_save", domain="tax", finding=finding | {"id": "q-1"}, steps=[])
    writes.by_service(shop.id, "investigation_clear", domain="tax")
    writes.by(shop.owner, "expert_clear", domain="tax")
    shop.deployment.call_as_service(
        "investigation_save", shop.id, domain="tax", finding=finding | {"id": "q-2"}, steps=[]
    )


def write_knowledge(writes, shop, dev):
    owner = shop.owner
    writes.by(dev, "knowledge_decide", title="Use decimals", reasoning="Floats drift")
    writes.by(dev, "knowledge_constraint", title="The bank closes at five", severity="info")
    writes.by(dev, "knowledge_rule", title="Refunds need a receipt", domain="refunds")
    writes.by(dev, "knowledge_ingest", source="Dana", role="founder", feedback="Make the buttons blue")
    writes.by(dev, "knowledge_relate", source="shop", to="bank", relationship="calls")
    dev.knowledge_relate(source="shop", to="bank", relationship="pays")
    writes.by_service(shop.id, "knowledge_verdict", debate="1", title="Round late", reasoning="Exact", decided_by="neo")
    writes.by(owner, "knowledge_import", records=[{"label": "Product", "props": {"name": "till"}}])
    (proposal,) = writes.by(dev, "knowledge_propose", proposals=[{"kind": "decision", "title": "Ship on Monday"}])[
        "ids"
    ]
    writes.by(owner, "proposal_settle", id=proposal, confirm=True)
    writes.by(owner, "proposal_import", rules=[{"title": "Round once", "source": "AGENTS.md:1"}])
    id = rule(owner, "Tax rates are never floats", paths=["src/tax.py"], forbid="float")
    writes.by(dev, "knowledge_violations", action="record", rule_id=id)
    writes.by(dev, "knowledge_gate", files=["src/tax.py"])
    writes.by(dev, "knowledge_lint", fix=True)
    writes.by(owner, "violation_resolve", id=id, reason="Fixed")
    dev.knowledge_violations(action="record", rule_id=id)
    writes.by(owner, "rule_edit", id=id, reason="It matters", gate=True)
    writes.by(owner, "rule_deescalate", id=id, reason="Too strict")
    writes.by(owner, "rule_waive", id=id, reason="Old code", paths=["src/tax.py"])
    writes.by(owner, "rule_retire", id=id, reason="Replaced")
    writes.by(owner, "rule_add", title="Use uv", checks=[{"kind": "command", "forbid": "pip"}])
    writes.by_service(shop.id, "rules_sync", person="@owner", policy={"rules": {"cents": {"title": "Count in cents"}}})
    shop.deployment.call_as_service("rules_sync", shop.id, person="@owner", policy={})


def write_files(writes, shop, dev):
    writes.by(shop.owner, "index_manifest", files={})
    writes.by_service(shop.id, "code_apply", overlay=False, received=1, files=[], removed=["src/tax.py"])
    writes.by(shop.owner, "index_files", files=[upload("src/tax.py", b"RATE = 0.07")])
    shop.owner.index_files(files=[upload("src/tax.py", b"RATE = 0.19")])
    shop.owner.index_wait()
    commit = {"hash": "a" * 40, "authored": 1, "committed": 1, "message": "Round up"}
    writes.by(shop.owner, "commits_compare", tip="", hashes=[commit["hash"]])
    writes.by(shop.owner, "commits_upload", tip="", commits=[commit])
    shop.owner.commits_upload(tip="", commits=[commit | {"message": "Round down"}])
    finished(shop.owner, writes.by(shop.owner, "maintenance_run")["number"])
    writes.by(dev, "query_expert", domain="tax", question="What is the rate?")


def write_administration(writes, deployment):
    blog = deployment.project(name="blog")
    owner = blog.owner
    writes.by(owner, "project_register", id=blog.id, name="blog", path="/first", move=True)
    owner.project_register(id=blog.id, name="blog", path="/second", move=True)
    writes.by(owner, "policy_apply", policy=tomllib.loads(POLICY))
    blog.apply(TEAM)
    blog.agent("dev")
    writes.by(
        owner, "token_revoke", id=next(each["id"] for each in owner.token_list()["tokens"] if each["kind"] == "agent")
    )
    deployment.owner.log_in(owner.person_invite(name="lin")["invitation"])
    writes.by(owner, "person_remove", name="lin")
    deployment.owner.log_in(owner.person_invite(name="lin")["invitation"])

    wiki = deployment.project(name="wiki")
    writes.by(owner, "project_forget", id=wiki.id)
    writes.by_service("", "graph_erase", project=wiki.id)
    writes.by_service("", "coordination_erase", project=wiki.id)
    owner.project_register(id=wiki.id, name="wiki")
    wiki.owner.memory_save(text="A fresh start")
    wiki.owner.task_add(title="A fresh start")


def write_restore(writes, deployment):
    owner = deployment.project(name="old").as_token(deployment.owner.token)
    owner.client.project = ""
    restore = writes.by(owner, "restore_begin", header=owner.backup_plan()["header"])["restore"]
    graph = {"restore": restore, "section": {"kind": "graph", "name": "old"}}
    log = {"restore": restore, "section": {"kind": "coordination", "name": "old"}}
    for number, send in enumerate(
        [partial(writes.by_service, "", "graph_import"), partial(writes.by, owner, "restore_write")]
    ):
        send(**graph, records=packed({"id": "marker", "label": "Marker", "properties": {"number": number}}))
    writes.by_service(
        "", "coordination_import", **log, records=packed({"table": "counters", "key": "a", "row": {"last": 1}})
    )
    writes.by(owner, "restore_finish", restore=restore)
    writes.by_service("", "rosters_complete")
    deployment.project(name="new").owner.memory_save(text="Written after the restore")


def test_a_retry_of_any_write_gets_the_first_reply_and_changes_nothing(tmp_path):
    # A restore erases everything, so this cannot share a deployment.
    with Deployment(tmp_path, together=True) as deployment:
        writes = Writes(deployment)
        write_administration(writes, deployment)
        write_shipping(writes, deployment)
        shop = deployment.project(POLICY, {"src/tax.py": "RATE = 0.19\n", "src/cart.py": "ITEMS = []\n"})
        neo, dev = shop.agent("neo"), shop.agent("dev")
        write_teamwork(writes, shop, neo, dev)
        write_memory(writes, shop, neo, dev)
        write_knowledge(writes, shop, dev)
        write_files(writes, shop, dev)
        writes.retry_all()
        write_restore(writes, deployment)
        writes.retry_all()

    assert writes.retried == {name for name, operation in operations().items() if operation.writes}


def test_a_write_to_memory_is_not_repeated_even_if_its_replica_died_before_storing_the_reply(deployment, project):
    dev, rev = project.agent("dev"), project.agent("rev")
    id, mistake = (dev.memory_save(text=text)["id"] for text in ("We round up", "A mistake"))
    turn = {"id": "1", "speaker": "user", "text": "How do we round?"}
    ingest = partial(dev.client.call, "transcript_ingest", {"session": "monday", "turns": [turn]}, key="ingest")
    assert ingest() == {"stored": 1}
    calls = [
        partial(dev.client.call, operation, arguments, key=operation)
        for operation, arguments in (
            ("memory_edit", {"id": id, "text": "We round down"}),
            ("memory_forget", {"id": mistake}),
            ("transcript_forget", {"session": "monday"}),
        )
    ]
    replies = [call() for call in calls]
    rev.memory_edit(id=id, text="We round half-even")
    dev.transcript_ingest(session="monday", turns=[turn | {"id": "2", "text": "And refunds?"}])

    async def lose_receipts():
        async with deployment.bus() as bus:
            for subject in await bus.streams.subjects(f"KV_{BUCKET}"):
                if project.id in subject:
                    await bus.streams.purge(f"KV_{BUCKET}", subject)

    asyncio.run(lose_receipts())
    assert ingest() == {"stored": 0}
    assert [call() for call in calls] == replies
    assert dev.memory_get(id=id)["text"] == "We round half-even"
    assert [hit["text"] for hit in dev.memory_search(query="", kinds=["conversation"])["hits"]] == ["And refunds?"]
