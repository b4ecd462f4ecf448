"""Tells a clone or fork of a project from an unrelated repository that holds a copy of its id."""

from posixpath import basename
from typing import NamedTuple

from teamgraph_core.workspace.checkout import Checkout, canonical_origin

_MAX_ROOTS = 50


class History(NamedTuple):
    """What identifies a repository. Whatever is unknown is empty."""

    origin: str = ""
    """In the form that `canonical_origin` returns."""
    roots: tuple[str, ...] = ()
    """The commits without a parent. A shallow clone does not know them."""
    commit: str = ""
    """Any later commit. Only a repository with commits has one."""
    folder: str = ""
    """Where it is, which is all that identifies a project without commits."""


def history_of(checkout: Checkout) -> History:
    """Read a repository's history from git. This walks every commit, so callers keep the result."""
    head = checkout.git("rev-parse", "--verify", "--quiet", "HEAD^{commit}")
    # Other remotes are left out: a repository may fetch from the template that it was copied from.
    tips = ["--branches", "--remotes=origin", *filter(None, [head])]
    is_shallow = checkout.git("rev-parse", "--is-shallow-repository") == "true"
    roots = [] if is_shallow else checkout.git("rev-list", "--max-parents=0", *tips, "--").split()
    return History(canonical_origin(checkout.origin()), tuple(roots[-_MAX_ROOTS:]), head, checkout.folder)


def is_same_project(known: History, here: History, *, has_known_commit: bool) -> bool:
    """Return whether a repository may use a project's id. `has_known_commit` says that it holds `known.commit`."""
    if (here.origin and here.origin == known.origin) or set(here.roots) & set(known.roots):
        return True
    if known.folder and not known.roots:
        return here.folder == known.folder
    is_shallow = bool(here.commit) and not here.roots
    if known.roots and not is_shallow:
        return False
    # One side's roots are unknown, so weaker evidence has to decide.
    if has_known_commit:
        return True
    if here.origin and known.origin:
        return basename(here.origin) == basename(known.origin)  # A fork keeps the name.
    return is_shallow or not (known.origin or known.commit)
