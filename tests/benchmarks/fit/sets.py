"""Every corpus that the models are fitted on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from tests.benchmarks import corpora, histories
from tests.benchmarks.fit.recording import recorded
from tests.support.indexing import index


@dataclass(frozen=True)
class Corpus:
    set: str
    name: str
    """Of the repository or conversation. One repository can be in several sets, and is left out of all at once."""
    fill: Callable

    def steps(self):
        return recorded(f"{self.set}-{self.name}", self.fill)


def all_corpora(data, clones):
    whole = {
        "reports": histories.reports(data, clones),
        "requests": histories.one_line_requests(clones),
        "everyday": histories.everyday_prompts(clones),
    }
    return [
        *(Corpus(name, each.name, partial(_fill_history, each)) for name, found in whole.items() for each in found),
        *(Corpus("code", each.name, partial(_fill_package, each)) for each in corpora.repositories(data)),
        *(Corpus("turns", each.name, partial(_fill_conversation, each)) for each in corpora.conversations(data)),
    ]


def _fill_history(history, deployment):
    for project, stage in histories.indexed_stages(deployment, history, vectors=False):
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
