"""Where knowledge applies: by repository, product and platform."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from teamgraph_contracts.models import suggest
from teamgraph_contracts.operations.projects import Project
from teamgraph_core.errors import NotFound
from teamgraph_core.workspace.checkout import canonical_origin
from teamgraph_memory.knowledge.model.records import EVERYWHERE, Entry, EntryT, Rule
from teamgraph_memory.knowledge.model.repository import Knowledge

_EVERY_PLATFORM = "all"


@dataclass(frozen=True)
class KnowledgeScope:
    """The repositories, products and platforms that a piece of work belongs to. Names are casefolded."""

    repos: frozenset[str]
    products: frozenset[str]
    platforms: frozenset[str] = frozenset()

    @classmethod
    def of(cls, project: Project) -> "KnowledgeScope":
        repos = frozenset({project.id, _repo_url(project), EVERYWHERE})
        return cls(repos, casefolded(project.products), casefolded(project.policy.project.platforms))

    @classmethod
    def of_products(cls, products: Iterable[str], projects: Iterable[Project]) -> "KnowledgeScope":
        wanted = casefolded(products)
        repos = (cls.of(project).repos for project in projects if wanted & casefolded(project.products))
        return cls(frozenset({EVERYWHERE}).union(*repos), wanted)

    def with_platforms(self, platforms: Iterable[str]) -> "KnowledgeScope":
        """Return the scope for these platforms, or unchanged if none is given."""
        return replace(self, platforms=casefolded(platforms) or self.platforms)

    def covers(self, entry: Entry) -> bool:
        if isinstance(entry, Rule) and entry.declared_in in self.repos:
            return True
        if isinstance(entry, Rule) and not self._shares_platform(entry):
            return False
        return entry.is_global or self.owns(entry) or bool(entry.technologies and not entry.products)

    def owns(self, entry: Entry) -> bool:
        """Tell whether the entry names one of this scope's repositories or products."""
        return not self.repos.isdisjoint(entry.holds_in) or not self.products.isdisjoint(casefolded(entry.products))

    def select(self, entries: Iterable[EntryT]) -> list[EntryT]:
        return list(filter(self.covers, entries))

    def _shares_platform(self, rule: Rule) -> bool:
        theirs = casefolded(rule.platforms)
        if not theirs or not self.platforms:
            return True
        return _EVERY_PLATFORM in theirs | self.platforms or not theirs.isdisjoint(self.platforms)


@dataclass(frozen=True)
class Origin:
    """The project in which something is being recorded, and all the registered projects."""

    project: Project
    projects: Sequence[Project]

    def scope_fields(self, products: Sequence[str]) -> dict[str, Any]:
        """Return the fields that say where a new entry was recorded and where it applies."""
        holds_in = [] if self._is_any_declared(products) else [self.project.id]
        return repo_fields(self.project) | {"products": distinct(products), "holds_in": holds_in}

    def rule_scope_fields(self, products: Sequence[str]) -> dict[str, Any]:
        # The default leaves out the repository's own name, since an unrelated repository may have the same one.
        return self.scope_fields(products or self.project.policy.project.products)

    def notices(self, products: Sequence[str]) -> list[str]:
        if not products or self._is_any_declared(products):
            return []
        close = suggest(products[0], _declared_products(self.projects))
        return [
            f"No repository has the product {' or '.join(products)} in its teamgraph.toml yet, "
            f"so this holds in {self.project.name} as well.{close}"
        ]

    def _is_any_declared(self, products: Sequence[str]) -> bool:
        return bool(casefolded(products) & casefolded(_declared_products(self.projects)))


def product_names(knowledge: Knowledge, projects: Iterable[Project]) -> list[str]:
    return distinct([*knowledge.products().values(), *_declared_products(projects)])


def resolve_product(name: str, known: Collection[str]) -> str:
    """Return a product's name as it is stored. Raises NotFound."""
    for each in known:
        if each.casefold() == name.casefold():
            return each
    listed = ", ".join(sorted(known)[:20])
    raise NotFound(f"No product is called {name!r}.{suggest(name, known) or f' Known products: {listed}.'}")


def repo_fields(project: Project) -> dict[str, Any]:
    """Return the fields that say in which repository a record was made."""
    return {"project": project.id, "repo": project.name, "repo_url": _repo_url(project)}


def trunk_names(project: Project) -> list[str]:
    return [name for name in ("main", "master", project.policy.project.branch) if name]


def casefolded(names: Iterable[str]) -> frozenset[str]:
    return frozenset(map(str.casefold, names))


def distinct(names: Iterable[str]) -> list[str]:
    """Return the first spelling of each name, in order, ignoring case."""
    first: dict[str, str] = {}
    for name in names:
        first.setdefault(name.casefold(), name)
    return list(first.values())


def _repo_url(project: Project) -> str:
    return canonical_origin(project.git_url) if project.git_url else f"local/{project.name.lower()}"


def _declared_products(projects: Iterable[Project]) -> list[str]:
    return [name for project in projects for name in project.products]
