"""A run in a real worktree, whose jobs the test does and reports in place of the command."""

from teamgraph_contracts.evidence import GATE
from teamgraph_core.workspace.fingerprints import fingerprint_checkout
from tests.support.teamwork import TEAM, TeamRun

TEST_LINE = "pytest -q"
WORKTREES = f'{TEAM}[commands]\ntest = "{TEST_LINE}"\n[workflow]\nworktrees = true\n'


class ReportedRun(TeamRun):
    """A `small` run in a project that has the policy `WORKTREES`. Its methods return the arguments of reports."""

    def __init__(self, project):
        super().__init__(project, workflow="small")
        self.worktree = project.root.with_name(f"{project.root.name}.worktrees") / f"run-{self.id}"

    def content(self):
        return fingerprint_checkout(self.worktree, self.show().get("base"), commit="head")

    def make_worktree(self):
        self.project.git("worktree", "add", "-qb", self.show()["branch"], str(self.worktree))
        return {"id": self.id, "worktree": str(self.worktree), "base_branch": "main", "content": self.content()}

    def implement(self, code="RATE = 0.2\n", note=None):
        (self.worktree / "src/tax.py").write_text(code)
        return self.complete("dev", "implementation", note=note)

    def results(self, failure=None):
        """Everything passed, or the tests failed with this output."""
        common = {"duration_s": 2, "content": self.show()["content"]}
        test = {"command": "test", "line": TEST_LINE, **common}
        evidence = [test | {"outcome": "passed", "exit_code": 0}, {"command": GATE, "outcome": "passed", **common}]
        if failure:
            evidence = [test | {"outcome": "failed", "exit_code": 1, "tail": failure}]
        return {"id": self.id, "content": self.content(), "evidence": evidence}

    def make_commit(self):
        self.project.git("-C", str(self.worktree), "commit", "-qam", "Round the tax")
        return {"id": self.id, "content": self.content()}
