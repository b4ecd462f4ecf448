"""A repository with the six starter roles, and the guard's verdicts in it."""

from teamgraph_cli.team.starter import team_policy
from tests.support.hooks import HookSession

FILES = {
    "src/cart.py": "TOTAL = 0\n",
    "tests/test_cart.py": "",
    "docs/guide.md": "# Guide\n",
    "README.md": "# Shop\n",
    "pyproject.toml": "",
}


def team_project(deployment, more_policy="", files=FILES):
    project = deployment.project(files=files)
    project.apply(team_policy(project.root) + more_policy)
    project.commit({})
    return project


def denial(project, agent, tool, settings=None, **arguments):
    """Why the real hook program denies Claude Code's call. Empty if it does not."""
    reply = HookSession(project, agent=agent, **settings or {}).fire("PreToolUse", tool_name=tool, tool_input=arguments)
    return reply.get("hookSpecificOutput", {}).get("permissionDecisionReason", "")
