"""A client that works through the faults, and records what it is told."""

import re
import secrets
import string
import time
from collections import Counter
from contextlib import suppress

from teamgraph_core.client.http import Client
from teamgraph_core.errors import Busy, Conflict, DeadlineExceeded, TeamgraphError, Unavailable
from teamgraph_core.indexing.sync import sync
from teamgraph_core.workspace.checkout import find_checkout
from tests.faults.history import Finding, Reader

LANES = {"dev": ["shared"], "ops": ["shared"], "qa": ["shared", "qa"]}
"""Each project has these agents, who also have a private lane each."""
POLICY = 'project.lanes = ["qa"]\n' + "".join(
    f"roles.{name}.lanes = {{ read = {lanes}, write = {lanes} }}\n" for name, lanes in LANES.items()
)

_WORD = re.compile(r"\bzq[a-z]{12}\b")
_SEARCHED = ("note", "turn", "file")
_TIMEOUT_S = 25
_GIVES_UP = 0.2
"""The share of new writes that are not sent again after a failure, so that their outcome stays unknown."""


class GaveUp(Exception):
    pass


class Agent:
    def __init__(self, gateways, project, name, history, chance):
        token, checkout = project.agent(name).token, find_checkout(project.root).id
        self.me = Reader(project.id, name)
        self.counts = Counter()
        self.patience_s = 600
        self.notes = {}
        """The ids of its own notes, by word."""
        self._clients = [Client(url, token, checkout=checkout) for url in gateways]
        self._project = project
        self._history = history
        self._chance = chance
        self._team = [Reader(project.id, name) for name in LANES]
        self._inbox = []
        self._last_message = 0

    def act(self):
        weights = {self.save: 20, self.edit: 4, self.forget: 3, self.converse: 6, self.search: 22, self.send: 18}
        weights |= {self.receive: 14, self.add_task: 4, self.claim: 8, self.index: 3 if self.me.agent == "dev" else 0}
        (action,) = self._chance.choices(list(weights), list(weights.values()))
        try:
            action()
            self.counts["acknowledged"] += 1
        except GaveUp:
            self.counts["abandoned"] += 1
        except TeamgraphError as error:
            self._unexplained(action.__name__, error)

    def save(self, lane=None, may_give_up=True):
        lane = lane or self._chance.choice([*LANES[self.me.agent], "private"])
        readers = [self.me] if lane == "private" else [each for each in self._team if lane in LANES[each.agent]]
        write = self._begin("note", readers)
        self.notes[write.word] = self._write(
            write, "memory_save", may_give_up, text=f"Note on {write.word}", lane=lane
        )["id"]
        self.search(write.word)
        return write

    def edit(self):
        if not self.notes:
            return self.save()
        old, id = self._remove_a_note()
        new = self._begin("note", old.readers)
        self.call("memory_edit", id=id, text=f"Note on {new.word}")
        old.removed = new.acknowledged = self._history.now()
        self.notes[new.word] = id
        return self.search(old.word)

    def forget(self, note=None):
        if not self.notes:
            return self.save()
        note, id = self._remove_a_note(note)
        self.call("memory_forget", id=id)
        note.removed = self._history.now()
        return self.search(note.word)

    def converse(self):
        write = self._begin("turn", self._team)
        turn = {"id": write.word, "speaker": "user", "text": f"Tell me of {write.word}"}
        self._write(write, "transcript_ingest", session=f"{self.me.agent}-{self._chance.randrange(20)}", turns=[turn])

    def index(self):
        write = self._begin("file", self._team)
        self._project.commit({f"src/m{len(self._history.writes)}.py": f"def {write.word}():\n    return 1\n"})
        synced = sync(self, find_checkout(self._project.root))
        if synced.failed:
            raise TeamgraphError(f"files were not indexed: {synced.failed}")
        write.acknowledged = self._history.now()
        self.search(write.word)

    def search(self, word=None):
        """By default for anyone's word, which mostly is another lane's or project's."""
        word = word or self._chance.choice(self._written(lambda write: write.kind in _SEARCHED) or [None])
        began = self._history.now()
        hits = self.call("memory_search", query=word or "note", limit=20)["hits"]
        self._history.saw(self.me, began, [word] if word else [], _words(hits, "text"))

    def send(self):
        to = self._chance.choice([each for each in self._team if each != self.me])
        write = self._begin("message", [to])
        self._write(write, "message_send", to=to.agent, text=f"About {write.word}", notice=True)

    def receive(self, is_calm=False):
        """Acknowledge the last mail, and take the next. Returns whether there was any."""
        began = self._history.now()
        for write in self._inbox:
            write.removing = min(write.removing, began)
        due = self._written(
            lambda write: write.kind == "message" and self.me in write.readers and write.removed > began
        )
        mail = self.call("message_wait", timeout_s=0, after=self._last_message)
        for write in self._inbox:
            write.removed = began - 0.5  # The call acknowledges before it reads.
        seen = _words(mail["messages"], "text")
        # A gateway that is shutting down ends every wait with no mail, which says nothing of the inbox.
        is_whole = (seen or is_calm) and not mail.get("more")
        self._history.saw(self.me, began, due if is_whole else [], seen)
        self._inbox = [self._history.writes[word] for word, _ in seen if word in self._history.writes]
        self._last_message = mail["messages"][-1]["id"] if mail["messages"] else self._last_message
        return bool(mail["messages"])

    def add_task(self):
        write = self._begin("task", self._team)
        self._write(write, "task_add", title=f"Do {write.word}")

    def claim(self):
        """Everyone goes for the first open task, so claims race."""
        began = self._history.now()
        tasks = self.call("task_list", status="todo")["tasks"]
        self._history.saw(self.me, began, [], _words(tasks, "title"))
        for word, id in _words(tasks[:1], "title"):
            with suppress(Conflict):
                self.call("task_claim", id=int(id))
                self._history.writes[word].claims.append(self.me.agent)

    def request(self, endpoint, arguments, **_):
        """What `sync` needs of a client."""
        return self.call(endpoint.name, **arguments)

    def call(self, operation, /, *, _may_give_up=False, **arguments):
        """Like a client behind a load balancer: any gateway, and again under the same key until it is answered."""
        key, began = secrets.token_hex(8), time.monotonic()
        while True:
            try:
                reply = secrets.choice(self._clients).call(operation, arguments, key=key, timeout_s=_TIMEOUT_S)
            except (Unavailable, DeadlineExceeded, Busy):
                self.counts["failed attempts"] += 1
                if _may_give_up:
                    raise GaveUp from None
                if time.monotonic() - began > self.patience_s:
                    raise
                time.sleep(0.2)
            else:
                return reply

    def _begin(self, kind, readers):
        word = "zq" + "".join(self._chance.choices(string.ascii_lowercase, k=12))
        return self._history.begin(word, kind, readers)

    def _write(self, write, operation, may_give_up=True, **arguments):
        reply = self.call(operation, _may_give_up=may_give_up and self._chance.random() < _GIVES_UP, **arguments)
        write.acknowledged = self._history.now()
        return reply

    def _remove_a_note(self, write=None):
        write = write or self._history.writes[self._chance.choice(list(self.notes))]
        write.removing = self._history.now()
        return write, self.notes.pop(write.word)

    def _written(self, suits):
        return [word for word, write in self._history.writes.copy().items() if suits(write)]

    def _unexplained(self, action, error):
        moment = f"{action} at {self._history.now()}"
        self._history.errors.append(Finding("unexplained", moment, f"{self.me} got {error.code}: {error.message}"))

    def audit(self):
        """Look for everything that was ever written in this project, by listing it and by searching for it."""
        writes = [write for write in self._history.writes.values() if not write.readers.isdisjoint(self._team)]
        self._list([write.word for write in writes if write.kind == "note"], self._all_notes, "text")
        self._list([write.word for write in writes if write.kind == "task"], self._all_tasks, "title")
        while self.receive(is_calm=True):
            pass
        for write in writes:
            # One of its readers looks for each.
            if write.kind in _SEARCHED and self.me == min(write.readers):
                self.search(write.word)

    def _list(self, sought, entries, field):
        began = self._history.now()
        self._history.saw(self.me, began, sought, _words(entries(), field))

    def _all_notes(self):
        page = self.call("memory_notes")
        yield from page["notes"]
        while "next" in page:
            page = self.call("memory_notes", after=page["next"])
            yield from page["notes"]

    def _all_tasks(self):
        offset = 0
        while tasks := self.call("task_list", offset=offset)["tasks"]:
            yield from tasks
            offset += len(tasks)


def _words(entries, field):
    return [(word, str(entry["id"])) for entry in entries for word in _WORD.findall(entry[field])]
