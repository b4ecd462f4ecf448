"""A home with a stack of its own under the real supervisor, driven through the command line."""

import json
import os
import subprocess
from pathlib import Path
from unittest import mock

import psutil

from teamgraph_cli.installation import TEAMGRAPH
from teamgraph_cli.stack.ports import free_port
from teamgraph_core.client.credentials import connect_as_person
from teamgraph_core.client.http import Client
from teamgraph_core.workspace.checkout import find_checkout
from tests.support.project import Api


class LocalHome:
    """`with LocalHome(folder) as home` starts nothing, and stops whatever the test started."""

    def __init__(self, folder, **settings):
        self.root = Path(folder) / "shop"
        self.home = Path(folder) / "home"
        self.url = f"http://127.0.0.1:{free_port()}"
        self._settings = {"TEAMGRAPH_HOME": str(self.home), "TEAMGRAPH_URL": self.url, **settings}
        self.root.mkdir(parents=True)
        (self.root / "cart.py").write_text("def checkout_total(prices):\n    return round(sum(prices), 2)\n")
        for arguments in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "Add the cart"]):
            subprocess.run(["git", *arguments], cwd=self.root, check=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.cli("down")

    def environment(self, **settings):
        """A setting of None is left out."""
        return {name: value for name, value in (os.environ | self._settings | settings).items() if value is not None}

    def cli(self, *arguments, status=0, **settings):
        done = subprocess.run(
            [*TEAMGRAPH, *arguments], cwd=self.root, env=self.environment(**settings), capture_output=True, text=True
        )
        assert status in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def status(self):
        return json.loads(self.cli("status", "--json", status=None).stdout)

    def processes(self):
        return {each["name"]: psutil.Process(each["pid"]) for each in self.status()["processes"] if each["pid"]}

    def agent(self, name):
        return self.as_token(self.cli("token", name).stdout.strip())

    def owner(self):
        with mock.patch.dict(os.environ, self.environment()):
            return Api(connect_as_person(find_checkout(self.root)))

    def as_token(self, token):
        return Api(Client(self.url, token))


def has_ended(process):
    """An orphan may stay a zombie where the machine's first process reaps nothing."""
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
