"""The environment in which to run git, so that it works on the repository of its working folder."""

import os

# Git sets some of these for a hook or an alias, and they outrank the working folder. They are those of
# `git rev-parse --local-env-vars`, less the ones that carry settings, which git too passes on to a submodule.
REPOSITORY_VARIABLES = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
)


def without_repository_variables() -> dict[str, str]:
    """Return this process's environment without the variables that point git at a particular repository."""
    return {name: value for name, value in os.environ.items() if name not in REPOSITORY_VARIABLES}


def commit_index(root: os.PathLike[str], git_folder: str | None) -> dict[str, str]:
    """Return the variable that names the index being committed, unless that index is another repository's.

    `git commit -a` and `git commit FILE` stage into a temporary index, and tell their hooks of it in this way.
    """
    named = os.environ.get("GIT_INDEX_FILE")
    if not (named and git_folder and os.path.isfile(index := os.path.join(root, named))):
        return {}
    folder = os.path.dirname(index)
    is_foreign = os.path.exists(os.path.join(folder, "HEAD")) and not os.path.samefile(folder, git_folder)
    return {} if is_foreign else {"GIT_INDEX_FILE": index}
