"""A project with worktrees, whose runs scripted agents take as far as landing."""

from pathlib import Path

from tests.support.repositories import Repo
from tests.support.teamwork import TEAM

POLICY = f"""{TEAM}
[commands]
setup = "cp needs.txt installed.txt"
test = "sh check.sh"
[workflow]
worktrees = true
default = "small"
"""
FILES = {
    ".gitignore": "installed.txt\n",
    "needs.txt": "one\n",
    "list.txt": "first\n",
    "ports/shop.txt": "8000\n",
    # Two runs that choose the same port pass alone, and fail together.
    "check.sh": "cmp needs.txt installed.txt && ! sort ports/* | uniq -d | sed 's/^/taken twice: /' | grep .\n",
}


class Shop:
    def __init__(self, deployment, advance, policy=POLICY):
        """`advance` does the due jobs of the run whose id it is given."""
        self.project = deployment.project(policy, FILES)
        self.repo = Repo(self.project.root)
        self.agents = {role: self.project.agent(role) for role in ("neo", "dev", "rev")}
        self._advance = advance

    def show(self, id):
        return self.project.owner.workflow(id=id)["runs"][0]

    def start(self, title):
        id = self.agents["neo"].workflow(action="start", title=title)["runs"][0]["id"]
        self._advance(id)
        return id

    def worktree(self, id):
        return Repo(Path(self.show(id)["worktree"]))

    def finish(self, id, files, **implementation):
        """Write the files as the implementer, and pass every step that is left."""
        self.worktree(id).write(files)
        for role, step, arguments in [
            ("dev", "implementation", implementation),
            ("rev", "review", {"outcome": "approved", "note": "Reads well"}),
            ("neo", "commit", {"note": "As asked."}),
        ]:
            self.agents[role].workflow(action="complete", id=id, step=step, **arguments)
            self._advance(id)
        run = self.show(id)
        assert run.get("ready_to_land"), run
        return run

    def ready(self, title, files, **implementation):
        return self.finish(self.start(title), files, **implementation)

    def subjects(self, revision="main"):
        return self.repo.git("log", "--reverse", "--format=%s", revision).splitlines()[1:]

    def leftovers(self):
        """The runs' worktrees, folders and branches that are still there."""
        listed = self.repo.git("worktree", "list").splitlines()[1:]
        folders = [str(each) for each in self.repo.root.parent.glob("*.worktrees/*")]
        return [*listed, *folders, *self.repo.git("branch", "--list", "teamgraph/*").split()]


def without_markers(text):
    return "".join(line for line in text.splitlines(keepends=True) if not line.startswith(("<<<<", "====", ">>>>")))
