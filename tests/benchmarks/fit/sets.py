"""Every corpus that the models are fitted on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from tests.benchmarks import corpora, histories
from tests.benchmarks.fit.commits import commit_updates
from tests.benchmarks.fit.recording import Step, recorded
from tests.support.indexing import index


@dataclass(frozen=True)
class Corpus:
    set: str
    name: str
    """Of the repository or conversation. One repository can be in several sets, and is left out of all at once."""
    fill: Callable
    history: histories.History | None = None

    def recording(self):
        # The questions on history are asked of the same trees as the everyday prompts.
        return recorded(f"{'everyday' if self.set == 'why' else self.set}-{self.name}", self.fill)

    def steps(self):
        if not self.history:
            return self.recording()
        commits = commit_updates(self.history, symbols=self.set == "why")
        stages = zip(self.recording(), commits, self.history.stages, strict=True)
        return [Step([*step.updates, update], stage.questions) for step, update, stage in stages]


def all_corpora(data, clones):
    whole = {
        "reports": histories.reports(data, clones),
        "requests": histories.one_line_requests(clones),
        "everyday": histories.everyday_prompts(clones),
        "why": histories.why_questions(clones),
    }
    return [
        *(
            Corpus(name, each.name, partial(_fill_history, each), each)
            for name, found in whole.items()
            for each in found
        ),
        *(Corpus("code", each.name, partial(_fill_package, each)) for each in corpora.repositories(data)),
        *(Corpus("turns", each.name, partial(_fill_conversation, each)) for each in corpora.conversations(data)),
    ]


def _fill_history(history, deployment):
    for project, stage in histories.indexed_stages(deployment, history, vectors=False, commits=False):
        yield project, stage.questions


def _fill_package(repository, deployment):
    project = deployment.project(files=repository.files, name=repository.name)
    index(project)
    yield project, repository.questions


def _fill_conversation(conversation, deployment):
    project = deployment.project()
    agent = project.agent("reader")
    for session, turns in conversation.sessions.items():
        agent.transcript_ingest(session=session, turns=turns)
    yield project, conversation.questions
