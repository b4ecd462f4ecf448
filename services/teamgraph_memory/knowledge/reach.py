"""Where knowledge holds: by repository, product and platform."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from teamgraph_contracts.caller import Caller
from teamgraph_contracts.models import suggest
from teamgraph_contracts.operations.projects import Project
from teamgraph_core.errors import NotFound
from teamgraph_core.workspace.checkout import canonical_origin
from teamgraph_memory.context import Memory
from teamgraph_memory.knowledge.library import Knowledge
from teamgraph_memory.knowledge.records import EVERYWHERE, Entry, Rule

EntryT = TypeVar("EntryT", bound=Entry)

_EVERY_PLATFORM = "all"


@dataclass(frozen=True)
class Reach:
    """What a piece of work belongs to. Names are in lower case."""

    repos: frozenset[str]
    products: frozenset[str]
    platforms: frozenset[str] = frozenset()

    @classmethod
    def of(cls, project: Project) -> "Reach":
        repos = frozenset({project.id, repo_url(project), EVERYWHERE})
        return cls(repos, folded(project.products), folded(project.policy.project.platforms))

    @classmethod
    def of_products(cls, products: Iterable[str], projects: Iterable[Project]) -> "Reach":
        wanted = folded(products)
        repos = (cls.of(project).repos for project in projects if wanted & folded(project.products))
        return cls(frozenset({EVERYWHERE}).union(*repos), wanted)

    def on(self, platforms: Iterable[str]) -> "Reach":
        """For these platforms, if any are named."""
        return replace(self, platforms=folded(platforms) or self.platforms)

    def covers(self, entry: Entry) -> bool:
        if isinstance(entry, Rule) and not self.shares_platform(entry):
            return False
        return entry.is_global or self.is_home_of(entry) or bool(entry.technologies and not entry.products)

    def is_home_of(self, entry: Entry) -> bool:
        return not self.repos.isdisjoint(entry.holds_in) or not self.products.isdisjoint(folded(entry.products))

    def shares_platform(self, rule: Rule) -> bool:
        theirs = folded(rule.platforms)
        if not theirs or not self.platforms:
            return True
        return _EVERY_PLATFORM in theirs | self.platforms or not theirs.isdisjoint(self.platforms)

    def select(self, entries: Iterable[EntryT]) -> list[EntryT]:
        return list(filter(self.covers, entries))


@dataclass(frozen=True)
class Origin:
    """The repository in which something is being recorded, among all that are registered."""

    project: Project
    projects: Sequence[Project]

    @classmethod
    async def of(cls, memory: Memory, project_id: str) -> "Origin":
        return cls(await memory.runtime.directory.project(project_id), await all_projects(memory))

    def placed(self, products: Sequence[str]) -> dict[str, Any]:
        """The fields that say where a new entry was learned and where it holds."""
        holds_in = [] if self._is_claimed(products) else [self.project.id]
        return stamp(self.project) | {"products": distinct(products), "holds_in": holds_in}

    def rule_products(self, given: Sequence[str]) -> Sequence[str]:
        """A repository's own name is left out, since an unrelated repository may have the same one."""
        return given or self.project.policy.project.products

    def notices(self, products: Sequence[str]) -> list[str]:
        if not products or self._is_claimed(products):
            return []
        close = suggest(products[0], _claimed(self.projects))
        return [
            f"No repository has the product {' or '.join(products)} in its teamgraph.toml yet, "
            f"so this holds in {self.project.name} as well.{close}"
        ]

    def _is_claimed(self, products: Sequence[str]) -> bool:
        return bool(folded(products) & folded(_claimed(self.projects)))


async def reach_of(memory: Memory, caller: Caller) -> Reach:
    return Reach.of(await memory.runtime.directory.project(caller.project))


async def all_projects(memory: Memory) -> list[Project]:
    return list((await memory.runtime.directory.projects.items()).values())


def product_names(knowledge: Knowledge, projects: Iterable[Project]) -> list[str]:
    return distinct([*knowledge.products().values(), *_claimed(projects)])


def known_product(name: str, known: Collection[str]) -> str:
    """The product's own spelling. Raises NotFound."""
    for each in known:
        if each.casefold() == name.casefold():
            return each
    listed = ", ".join(sorted(known)[:20])
    raise NotFound(f"No product is called {name!r}.{suggest(name, known) or f' Known products: {listed}.'}")


def stamp(project: Project) -> dict[str, Any]:
    """The fields that say in which repository a record was made."""
    return {"project": project.id, "repo": project.name, "repo_url": repo_url(project)}


def repo_url(project: Project) -> str:
    return canonical_origin(project.git_url) if project.git_url else f"local/{project.name.lower()}"


def folded(names: Iterable[str]) -> frozenset[str]:
    return frozenset(map(str.casefold, names))


def distinct(names: Iterable[str]) -> list[str]:
    """The first spelling of each name, in order."""
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(name.casefold(), name)
    return list(first.values())


def _claimed(projects: Iterable[Project]) -> list[str]:
    return [name for project in projects for name in project.products]
