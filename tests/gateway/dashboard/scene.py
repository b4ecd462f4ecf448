"""The demo's shop a little later: its scripted agents carry on, and leave something in every part of the dashboard."""

import os
import subprocess
import sys
from base64 import b64encode
from pathlib import Path

from teamgraph_cli.demo import shop
from teamgraph_core.client import credentials
from teamgraph_core.client.http import Client
from teamgraph_core.client.runs import with_content
from teamgraph_core.workspace.checkout import find_checkout
from tests.support.project import Api
from tests.support.waiting import eventually

AGENTS = ("neo", "dev", "doc", "rev", "val", "admin")
PATIENT = {"TEAMGRAPH_STALE_S": "3600"}
"""These agents send no heartbeats, and must not lose their claims for it."""


def _teamgraph(deployment, folder, *arguments):
    command = [sys.executable, "-P", "-m", "teamgraph_cli", *arguments]
    environment = os.environ | deployment.client_settings
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


class Scene:
    """Starts with `teamgraph demo`. `mark` is put after every text that a caller is free to choose."""

    def __init__(self, deployment, mark=""):
        owner, root = deployment.owner, deployment.folder / "shop"
        _teamgraph(deployment, deployment.folder, "demo", "--keep", root)
        self.deployment = deployment
        self.checkout = find_checkout(root)
        self.mark = mark
        self.owner = Api(
            Client(owner.url, owner.token, project=credentials.project_id(self.checkout), checkout=self.checkout.id)
        )
        self.agents = {name: Api(Client(owner.url, self.owner.token_create(agent=name)["token"])) for name in AGENTS}

    def play(self):
        # Proposals come before the rules, or a shared mark would make them look like paraphrases of those.
        for part in (
            self._runs,
            self._board,
            self._talk,
            self._proposals,
            self._knowledge,
            self._memory,
            self.show_life,
        ):
            part()
        return self

    def show_life(self):
        doing = {
            "neo": "Planning gift cards",
            "dev": "Writing redeem() for gift cards",
            "admin": "Adding the gate to CI",
        }
        for name, agent in self.agents.items():
            agent.team_status(**({"doing": doing[name] + self.mark} if name in doing else {"status": "idle"}))

    def _step(self, name, **arguments):
        agent = self.agents[name]
        marked = {key: value + self.mark if key in ("title", "note") else value for key, value in arguments.items()}
        run = agent.workflow(**with_content(agent.client, self.checkout, marked))["runs"][0]
        if "job" not in run:
            return run
        _teamgraph(self.deployment, self.checkout.root, "run", "advance", str(run["id"]))
        return agent.workflow(action="show", id=run["id"])["runs"][0]

    def _runs(self):
        run = {
            "action": "complete",
            "id": self._step("neo", action="start", title="Refund a discounted order", workflow="small")["id"],
        }
        for objection in (
            "It refunds the full price.",
            "It is a cent off on odd totals.",
            "Who pays for the half cent?",
        ):
            self._step("dev", **run, step="implementation", note="Ready for review.")
            self._step("rev", **run, step="review", outcome="rejected", note=objection)
        started = self._step("neo", action="start", title="Gift cards")
        run["id"] = started["id"]
        for step, names in {
            "proposal": ["neo"],
            "validation": ["doc", "dev"],
            "spec": ["neo"],
            "feasibility": ["dev"],
        }.items():
            done = {"outcome": "approved"} if step in ("validation", "feasibility") else {}
            if step in ("proposal", "spec"):
                done["file"] = f"handoff/neo/gift-cards-{step}.md"
                Path(started["worktree"], done["file"]).write_text(f"# Gift cards: {step}\n")
            for name in names:
                self._step(name, **run, step=step, note="Done.", **done)

    def _board(self):
        neo, dev, mark = self.agents["neo"], self.agents["dev"], self.mark
        redeem = neo.task_add(title=f"Redeem a gift card{mark}", detail=f"In part, too.{mark}", priority="high")["id"]
        dev.task_claim(id=redeem)
        dev.task_update(id=redeem, note=f"The balance is in cents.{mark}")
        neo.task_add(title=f"Explain gift cards in the price guide{mark}", depends_on=[redeem], assignee="doc")
        neo.task_add(title=f"Test an empty cart{mark}", assignee="val")
        dev.file_reserve(paths=[shop.CODE, f"src/gift_cards/**{mark}"], reason=f"Gift cards{mark}")

    def _talk(self):
        neo, dev, rev, doc, mark = *map(self.agents.get, ("neo", "dev", "rev", "doc")), self.mark
        topic = f"Do gift cards count before the discount?{mark}"
        debate = neo.debate(action="open", text=topic, participants=["dev", "rev"], rounds=1)["debates"][0]["id"]
        dev.debate(id=debate, action="propose", text=f"After it: a card is a way to pay.{mark}")
        rev.debate(id=debate, action="propose", text=f"Before it, as vouchers do.{mark}")
        asked = doc.message_send(to="dev", text=f"Can a card pay for part of an order?{mark}")["id"]
        dev.message_send(reply_to=asked, text=f"Yes. The rest stays on the card.{mark}")
        neo.message_send(to="@owner", text=f"Should gift cards expire?{mark}")

    def _knowledge(self):
        admin, mark = self.agents["admin"], self.mark
        said = {"source": f"Support (scripted){mark}", "role": "csm", "products": [shop.PRODUCT]}
        for title, complaints in {
            "A receipt lists every discount": ["A customer could not see the discount.", "Still not on the receipt."],
            "Prices show their currency": ["Is that dollars or euros?"],
        }.items():
            for complaint in complaints:
                admin.knowledge_ingest(
                    feedback=complaint + mark,
                    rules=[{"title": title + mark, "type": "design", "severity": "should"}],
                    **said,
                )
        for other, relationship in {"Invoices": "sends totals to", "Storefront": "prices carts for"}.items():
            admin.knowledge_relate(
                **{"from": shop.PRODUCT}, to=other + mark, relationship=relationship + mark, detail=f"In cents{mark}"
            )

    def _proposals(self):
        admin, mark = self.agents["admin"], self.mark
        proposals = {
            "constraint": "The card reader refuses a total of zero",
            "decision": "Receipts are sent as plain text",
        }
        admin.knowledge_propose(
            proposals=[
                {"kind": kind, "title": title + mark, "reason": mark, "quote": f"{title}, as we found today.{mark}"}
                for kind, title in proposals.items()
            ]
        )

    def _memory(self):
        dev, mark = self.agents["dev"], self.mark
        note = {
            "title": f"Discounts round half up{mark}",
            "tags": [f"rounding{mark}"],
            "cites": [f"{shop.CODE}#discounted"],
        }
        dev.memory_save(text=f"Adding 50 before dividing by 100 rounds a discount half up.{mark}", **note)
        turn = {
            "id": "1",
            "speaker": f"assistant{mark}",
            "text": f"`discounted` rounds once, on the total.{mark}",
            "files": [shop.CODE],
        }
        dev.transcript_ingest(session=f"gift-cards{mark}", turns=[turn])
        assert self.agents["val"].memory_recall(prompt="How does discounted() round half a cent?")["hits"]

    def fail_to_index(self):
        """Leave a dead letter: this file's qualified names add up to more than one message of the bus holds."""
        classes = "".join(" " * depth + f"class {'N' * 190}{depth}:\n" for depth in range(10))
        source = classes + "".join(" " * 10 + f"def f{number}(): pass\n" for number in range(4000))
        file = {"path": f"monster{self.mark}.py", "hash": "0" * 8, "data": b64encode(source.encode()).decode()}
        self.owner.index_files(files=[file])
        eventually(lambda: self.owner.index_dead_letters()["dead_letters"])
