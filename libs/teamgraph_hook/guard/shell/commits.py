"""The message of a commit, where the command line gives all of it."""

import os

from teamgraph_core.shell.options import Options
from teamgraph_hook.guard.access import AccessRequest
from teamgraph_hook.guard.edits import read_text
from teamgraph_hook.guard.git_queries import query_git
from teamgraph_hook.guard.shell.expansion import UNKNOWN
from teamgraph_hook.guard.shell.invocation import Invocation

_REUSING = "-C -c --reuse-message --reedit-message --fixup --squash"
_WITH_VALUE = f"-m --message -F --file -t --template --author --date --cleanup --trailer {_REUSING}"
_WRITE_NO_MESSAGE = {"git", "cat", "echo", "printf", "ls", "true"}


def read_git_commit(run: Invocation) -> None:
    options = Options(run.arguments, _WITH_VALUE)
    if options.has(f"-e --edit --dry-run -h --help {_REUSING}"):
        return
    paragraphs = options.values("-m --message") or [_file_text(run, file) for file in options.values("-F --file")[-1:]]
    trailers = [_as_trailer(each) for each in options.values("--trailer")]
    if options.has("-s --signoff"):
        identity = "".join(query_git(run.cwd, "var", "GIT_COMMITTER_IDENT") or [])
        trailers.append(f"Signed-off-by: {identity.rpartition('>')[0]}>" if identity else UNKNOWN)
    # An argument that only running the line would reveal may be another option.
    if paragraphs and not any(operand.startswith(UNKNOWN) for operand in options.operands):
        record_message(run, [*paragraphs, "\n".join(trailers)])


def record_message(run: Invocation, paragraphs: list[str]) -> None:
    """Record the message as git would store it, unless some of it is unknown."""
    text = "\n\n".join(filter(None, (paragraph.strip("\n") for paragraph in paragraphs)))
    message = "\n".join(line.rstrip() for line in text.split("\n")).strip("\n")
    if message and UNKNOWN not in run.cwd and run.log.is_certain(message):
        run.log.requests.append(AccessRequest("commit", run.cwd, new_text=message))


def _as_trailer(argument: str) -> str:
    end = min((argument.index(separator) for separator in ":=" if separator in argument), default=len(argument))
    return f"{argument[:end].strip()}: {argument[end + 1 :].strip()}"


def _file_text(run: Invocation, file: str) -> str:
    if file in ("-", "/dev/stdin"):
        return run.stdin or UNKNOWN
    path = run.absolute(file)
    if UNKNOWN in path or not run.log.programs <= _WRITE_NO_MESSAGE:
        return UNKNOWN
    return run.log.texts.get(os.path.realpath(path)) or read_text(path) or UNKNOWN
