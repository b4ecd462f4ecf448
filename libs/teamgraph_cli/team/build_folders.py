"""The folders that package managers, compilers and test runners write to, in a checkout and in the home folder."""

import os
from pathlib import Path

from teamgraph_core.workspace.checkout import Checkout

_BUILD_FOLDERS = (
    *(".venv", "venv", ".tox", ".nox", "*.egg-info", "htmlcov", "node_modules", "coverage", ".nyc_output", ".next"),
    *(".nuxt", ".svelte-kit", ".turbo", "test-results", "vendor", "target", "build", "dist", ".gradle", "obj"),
)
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


def cargo_home() -> Path:
    return Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo").resolve()


def package_caches() -> list[Path]:
    """Return where package managers keep their downloads, apart from `~/.cache` and `~/.npm`."""
    home = Path.home().resolve()
    return [*(home / name for name in _PACKAGE_CACHES), cargo_home() / "registry", cargo_home() / "git"]
