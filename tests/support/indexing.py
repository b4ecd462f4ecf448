"""Indexing from a test, without the cost of starting the command."""

from teamgraph_core.client.http import Client
from teamgraph_core.indexing.history import sync_history
from teamgraph_core.indexing.sync import sync
from teamgraph_core.workspace.checkout import find_checkout
from tests.support.project import Api


def checkout_api(project, root=None):
    """The owner, calling from a checkout of the project."""
    checkout = find_checkout(root or project.root)
    return Api(Client(project.deployment.url, project.owner.token, project=project.id, checkout=checkout.id))


def index(project, *paths, root=None, vectors=False):
    return sync(checkout_api(project, root).client, find_checkout(root or project.root), paths, vectors=vectors)


def index_history(project, root=None):
    """Index the files, and then all commits."""
    index(project, root=root)
    return sync_history(checkout_api(project, root).client, find_checkout(root or project.root))


def indexed(deployment, files, policy=""):
    project = deployment.project(policy, files)
    index(project)
    return project


def found(api, query):
    """The paths of the hits that hold the query, word for word."""
    hits = api.memory_search(query=query, limit=50, kinds=["code", "doc"])["hits"]
    return sorted({hit["path"] for hit in hits if query in hit["text"]})
