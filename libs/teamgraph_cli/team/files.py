"""Single files written for a sandboxed agent: those that it may change but that lie in none of its mounted folders."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from teamgraph_cli.team.writable import has_no_links, submodules
from teamgraph_cli.text import decode
from teamgraph_core.client.endpoints import NoArguments
from teamgraph_core.client.http import Client
from teamgraph_core.errors import Forbidden, Invalid
from teamgraph_core.paths import repo_relative
from teamgraph_core.permissions.paths import is_within
from teamgraph_core.permissions.roles import Role
from teamgraph_core.workspace.checkout import find_checkout
from teamgraph_hook.guard.access import AccessRequest
from teamgraph_hook.guard.endpoints import LOAN_LIST
from teamgraph_hook.guard.evaluator import PolicyEvaluator
from teamgraph_hook.guard.server import check_call, sequential_calls
from teamgraph_hook.guard.snapshot import Snapshot


def put(snapshot: Snapshot, role: Role, api: Client, path: str, content: bytes | None) -> dict[str, str]:
    """Write the file, or delete it if there is no content, under the same checks as a file tool."""
    root, path = Path(snapshot.root), repo_relative(path)
    is_in_git = ".git" in Path(path).parts or any(is_within(path, each) for each in submodules(find_checkout(root)))
    if is_in_git or not has_no_links(root / path):
        raise Forbidden(f"{path} lies behind a link, in .git or in a submodule, so only a person can change it.")
    # An ignored file, such as an installed package, may be run outside the sandbox.
    guard = PolicyEvaluator(
        snapshot, role, lambda: api.request(LOAN_LIST, NoArguments())["loans"], grants_scratch=False
    )
    request = AccessRequest("delete" if content is None else "write", str(root / path), new_text=decode(content or b""))
    if refusal := guard.refusal([request]):
        raise Forbidden(refusal)
    if refusals := check_call(guard.worktrees, [request], sequential_calls(api)).refusals:
        raise Forbidden("\n".join(refusals))
    try:
        with _open_parent(root, path, create=content is not None) as folder:
            _change(folder, Path(path).name, content)
    except OSError as error:
        raise Invalid(f"{path} cannot be {'deleted' if content is None else 'written'}: {error.strerror}.") from error
    return {"path": path}


def _change(folder: int, name: str, content: bytes | None) -> None:
    if content is None:
        os.unlink(name, dir_fd=folder)
        return
    # In place, because replacing the file would undo any sandbox's mount of it.
    flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW | os.O_NONBLOCK
    with os.fdopen(os.open(name, flags, 0o666, dir_fd=folder), "wb") as file:
        file.write(content)


@contextlib.contextmanager
def _open_parent(root: Path, path: str, *, create: bool) -> Iterator[int]:
    """Open a file's folder a name at a time, so that a link which the agent makes after the check is not followed."""
    with contextlib.ExitStack() as opened:
        folder = os.open(root, os.O_RDONLY)
        opened.callback(os.close, folder)
        for name in Path(path).parent.parts:
            if create:
                with contextlib.suppress(FileExistsError):
                    os.mkdir(name, dir_fd=folder)
            folder = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
            opened.callback(os.close, folder)
        yield folder
