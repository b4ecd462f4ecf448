"""Decides whether a hook brings the recap of the last session."""

from teamgraph_contracts.operations.hooks import BranchWork, BriefingEntry, RecapRequest
from teamgraph_memory.recaps.prompts import PromptKind, kind_of, names_earlier_session
from teamgraph_memory.recaps.reading import OwnRecaps
from teamgraph_memory.recaps.wording import HEADING


def may_be_due(request: RecapRequest, prompt: str) -> bool:
    """Return False for most hooks, without reading the store."""
    return request.owed or _asks_for_it(request, prompt, has_worked=False)


async def recap_entry(own: OwnRecaps, request: RecapRequest, prompt: str) -> BriefingEntry | None:
    is_asked_for = _asks_for_it(request, prompt, has_worked=own.has_worked(request.session))
    if not (is_asked_for or request.owed):
        return None
    if not (recap := await own.before(request.session, 0 if is_asked_for else request.after)):
        return None
    work = BranchWork(branch=recap.branch, tracked=own.tracked, time=recap.time.timestamp(), files=recap.files)
    return BriefingEntry(
        heading=HEADING,
        text=recap.text,
        # Without an id it is shown again, which is right for someone who asks.
        ids=[] if is_asked_for else [f"recap:{recap.session[:40]}:{work.time}"],
        branch_work=None if recap.branch in ("", own.tracked) else work,
    )


def _asks_for_it(request: RecapRequest, prompt: str, *, has_worked: bool) -> bool:
    """In the middle of a session, "continue" and "where were we?" are about that session itself."""
    kind = kind_of(prompt)
    if kind is PromptKind.GO_ON:
        return request.first_prompt or names_earlier_session(prompt)
    return kind is PromptKind.LOOK_BACK and (not has_worked or names_earlier_session(prompt))
