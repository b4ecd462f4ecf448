"""A plain git repository, and the `teamgraph` command run in it within the test's own process."""

import contextlib
import json

from typer.testing import CliRunner

from teamgraph_cli import app
from teamgraph_core.workspace.git import run_git
from tests.support.files import write_files


class Repo:
    def __init__(self, root, files=None):
        """With `files`, the repository is made, and they are its first commit."""
        self.root = root
        if files is not None:
            root.mkdir(parents=True, exist_ok=True)
            self.git("init", "-qb", "main")
            self.commit(files, "Start")

    def git(self, *arguments):
        return run_git(self.root, *map(str, arguments)).decode().strip()

    def write(self, files):
        write_files(self.root, files)

    def commit(self, files, message="Change files"):
        """Commit these files and whatever else has changed, and return the commit's id."""
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-qm", message, "--allow-empty")
        return self.git("rev-parse", "HEAD")

    def clone(self, folder, *options):
        self.git("clone", "-q", *options, self.root.as_uri(), folder)
        return Repo(folder)

    def cli(self, *arguments, status=0, **environment):
        with contextlib.chdir(self.root):
            done = CliRunner().invoke(app.build(arguments[0]), arguments, env=environment, catch_exceptions=False)
        assert status in (None, done.exit_code), done.output
        return done

    def places(self, *arguments, **environment):
        """Return where `gate --offline` finds something, as `path:line`."""
        done = self.cli("gate", "--offline", "--json", *arguments, status=None, **environment)
        assert done.exit_code in (0, 1), done.output
        return sorted(f"{each['path']}:{each['line']}" for each in json.loads(done.stdout)["findings"])


NO_PRINT = r"""
[rules.no-print]
title = "Log, do not print"
level = "ci-gate"
paths = ["src"]
checks = [{ kind = "line", forbid = '^\s*print\(' }]
"""
MIGRATIONS = """
[rules.migrations]
title = "A model change needs a migration"
level = "ci-gate"
paths = ["app/models.py"]
checks = [{ kind = "together", needs = ["app/migrations"] }]
"""
