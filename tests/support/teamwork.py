"""The roles of the built-in workflows, and a run that a test moves along."""

from teamgraph_contracts.policy.workflow import WorkflowSection

ROLES = ("neo", "dev", "doc", "rev", "val")
TEAM = "".join(
    f'[agents.{role}]\n[roles.{role}]\nhandoff = "handoff/{role}"\norchestrator = {str(role == "neo").lower()}\n'
    for role in ROLES
)
STANDARD = WorkflowSection().steps_of("standard")


def take_mail(agent):
    """The agent's unread messages, which are then read."""
    messages = agent.message_wait(timeout_s=0)["messages"]
    if messages:
        agent.message_wait(timeout_s=0, after=messages[-1]["id"])
    return messages


def take_texts(agent):
    return "\n".join(message["text"] for message in take_mail(agent))


class TeamRun:
    """A new run in a project that has the policy `TEAM`."""

    def __init__(self, project, title="Round the tax", **arguments):
        self.project = project
        self.agents = {role: project.agent(role) for role in ROLES}
        (started,) = self.agents["neo"].workflow(action="start", title=title, **arguments)["runs"]
        self.id = started["id"]

    def show(self):
        return self.project.owner.workflow(id=self.id)["runs"][0]

    def complete(self, role, step, outcome=None, **arguments):
        reply = self.agents[role].workflow(action="complete", id=self.id, step=step, outcome=outcome, **arguments)
        return reply["runs"][0]

    def reject(self, role, step, note="Not like this"):
        return self.complete(role, step, "rejected", note=note)

    def work(self, step):
        """Do what a step asks for, and return the arguments that complete it."""
        arguments = {"outcome": "approved"} if step.on_reject else {}
        if step.writes_file:
            arguments["file"] = f"handoff/neo/{step.name}.md"
            self.project.write({arguments["file"]: f"The {step.name}\n"})
        if step.name == "implementation":
            self.project.write({"src/tax.py": "RATE = 0.2\n"})
        if step.name == "docs":
            self.project.write({"docs/tax.md": "The rate is 20%.\n"})
        if step.commits:
            self.project.commit({})
        return arguments

    def go_to(self, name):
        """Pass every step up to the named one, or with None to the end."""
        while (run := self.show()).get("step") != name:
            step = next(step for step in STANDARD if step.name == run["step"])
            arguments = self.work(step)
            for role in run["waiting_for"]:
                self.complete(role, step.name, **arguments)
        return run
