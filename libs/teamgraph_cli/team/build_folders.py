"""The folders that package managers, compilers and test runners write to, in a checkout and in the home folder."""

import contextlib
import os
from pathlib import Path

from teamgraph_cli.team.writable import has_no_links
from teamgraph_core.workspace.checkout import Checkout

_BUILD_FOLDERS = (
    *(".venv", "venv", ".tox", ".nox", "*.egg-info", "htmlcov", "node_modules", "coverage", ".nyc_output", ".next"),
    *(".nuxt", ".svelte-kit", ".turbo", "test-results", "vendor", "target", "build", "dist", ".gradle", "obj"),
)
_INSTALLED = (".venv", "venv", "node_modules")
_MADE_FOR = {
    "pyproject.toml": ".venv",
    "requirements.txt": ".venv",
    "package.json": "node_modules",
    "Cargo.toml": "target",
}
_ENVIRONMENT_ELSEWHERE = ("poetry.lock", "Pipfile")
"""These tools keep their environments outside the project, but would switch to a `.venv` that appeared."""
_MAX_PRIVATE_FOLDERS = 100
_PACKAGE_CACHES = (
    *("go/pkg", ".m2/repository", ".m2/wrapper", ".gradle/caches", ".gradle/wrapper", ".nuget/packages"),
    *(".local/share/pnpm/store", ".yarn/berry", ".bun/install/cache"),
)


def is_build_folder(path: Path) -> bool:
    """Return whether a folder's name is one that tools give to installed packages or to their output."""
    return any(path.match(pattern) for pattern in _BUILD_FOLDERS)


def ignored_folders(checkout: Checkout) -> list[Path]:
    """Return the outermost folders that git ignores, less links."""
    listed = checkout.git("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory").split("\0")
    return [checkout.root / path for path in listed if path.endswith("/")]


def private_build_folders(
    checkout: Checkout, writable: list[Path], scratch: list[Path], *, is_runs_worktree: bool
) -> list[Path]:
    """Return the folders of which an agent gets a private layer, after making those that its tools will need.

    No review sees what git ignores, so an agent's changes there must not reach what Teamgraph's evidence runs on.
    In the person's checkout, a role still writes the real output that its paths grant.
    """

    def is_granted(folder: Path) -> bool:
        is_installed = folder.parent == checkout.root and folder.name in _INSTALLED
        return not (is_runs_worktree or is_installed) and any(map(folder.is_relative_to, writable))

    found = {*_empty_mount_points(checkout.root), *filter(is_build_folder, ignored_folders(checkout))}
    folders = [
        folder
        for folder in found
        if has_no_links(folder) and not is_granted(folder) and not any(map(folder.is_relative_to, scratch))
    ]
    outermost = [folder for folder in folders if set(folder.parents).isdisjoint(folders)]
    return sorted(outermost, key=lambda folder: (len(folder.parts), folder))[:_MAX_PRIVATE_FOLDERS]


def _empty_mount_points(root: Path) -> list[Path]:
    """Make the folders that the project's tools would, since the top of a working tree is read-only to an agent."""
    names = {name for manifest, name in _MADE_FOR.items() if (root / manifest).is_file()}
    if any((root / name).exists() for name in _ENVIRONMENT_ELSEWHERE):
        names.discard(".venv")
    for name in names:
        with contextlib.suppress(FileExistsError):
            (root / name).mkdir()
    return [root / name for name in names if (root / name).is_dir() and not any((root / name).iterdir())]


def cargo_home() -> Path:
    return Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo").resolve()


def package_caches() -> list[Path]:
    """Return where package managers keep their downloads, apart from `~/.cache` and `~/.npm`."""
    home = Path.home().resolve()
    return [*(home / name for name in _PACKAGE_CACHES), cargo_home() / "registry", cargo_home() / "git"]
