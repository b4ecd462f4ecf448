"""The message of a run's commit."""

import re
import textwrap

from teamgraph_checks.trailers import TRAILER, Trailers
from teamgraph_cli.runs.worktrees.records import run_key
from teamgraph_contracts.operations.workflow import Run
from teamgraph_core.excerpts import one_line

RUN_TRAILER = "Teamgraph-Run"
SUBJECT_HINT = "The commit's subject is the run's title. For another, put a line `Subject: ...` in your note."
_WIDTH = 72
_WRITTEN_BY_THE_TEAM = ("started", "claimed", "done", "approved", "unblocked")
"""The events whose notes may address a gate. That of a failure quotes the gate, which shows such a line itself."""
_TRAILER_START = re.compile(rf" `?(?={TRAILER}:)")
_SUBJECT = re.compile(r"^Subject:[ \t]*(\S.*)$", re.MULTILINE)
_TRAILERS = re.compile(rf"(?m)(^[ \t*_>-]*| )({TRAILER}|{RUN_TRAILER})[*_]*:.*(\n[ \t]+\S.*)*")
_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f\ufeff]")
_LIST_MARK = re.compile(r"\s*(?:[-*]|\d+\.) +|")


def commit_message(run: Run, project: str) -> str:
    """Return the title, the last step's note, every `Addresses:` trailer of the notes, and the run's own trailer."""
    notes = [_cleaned(event.note) for event in run.history or [] if event.note and not _is_teamgraphs(event.actor)]
    subjects = [subject for note in notes for subject in _SUBJECT.findall(note)]
    title = one_line(_cleaned(subjects[-1] if subjects else run.title))
    subject = _shortened(title)
    summary = _TRAILERS.sub("", _SUBJECT.sub("", _cleaned(run.summary or ""))).strip()
    paragraphs = [title if len(title) > _WIDTH else "", summary if summary.rstrip(".") != title.rstrip(".") else ""]
    footer = "\n".join([*map(_cleaned, trailers(run)), run_trailer(run_key(project, run))])
    return "\n\n".join(filter(None, [subject, *map(_wrapped, paragraphs), footer])) + "\n"


def trailers(run: Run) -> list[str]:
    """Return the `Addresses:` lines of the run's notes, oldest first."""
    notes = [event.note or "" for event in run.history or [] if event.what in _WRITTEN_BY_THE_TEAM]
    # A note is often one line, so a trailer may follow a sentence.
    return list(dict.fromkeys(line for note in notes for line in Trailers(_TRAILER_START.sub("\n", note)).lines()))


def shelf_message(title: str, key: str) -> str:
    """Return the message for work that is put away unfinished."""
    subject = _shortened(f"WIP: {one_line(_cleaned(title))}")
    return f"{subject}\n\nWhat the run's worktree held when it was removed. It is not approved.\n\n{run_trailer(key)}\n"


def run_trailer(key: str) -> str:
    return f"{RUN_TRAILER}: {key}"


def _is_teamgraphs(actor: str) -> bool:
    # Its notes quote the output of commands, and the gate's own advice on trailers.
    return actor.startswith("teamgraph:")


def _cleaned(text: str) -> str:
    return _CONTROL_CHARACTERS.sub("", "\n".join(text.splitlines()))


def _shortened(title: str) -> str:
    """Return a subject that the usual checks accept: at most 72 characters, with no full stop."""
    first = next(iter(textwrap.wrap(title, _WIDTH, break_on_hyphens=False)), "")
    return first.rstrip(".,;: ") or first


def _wrapped(text: str) -> str:
    lines = []
    for line in re.sub(r"\n{3,}", "\n\n", text).split("\n"):
        indent = " " * len(_LIST_MARK.findall(line)[0])
        wrapped = textwrap.wrap(line, _WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)
        lines += wrapped or [""]
    return "\n".join(lines)
