"""Globs that select no file of a checkout, which is what a misspelt one does."""

import os
from collections import defaultdict
from pathlib import Path

from teamgraph_contracts.policy.document import Policy
from teamgraph_contracts.policy.globs import globs_by_key
from teamgraph_core.paths import matches, may_match_below

_INSTRUCTIONS = ("CLAUDE.md", "AGENTS.md", "GEMINI.md")


def unmatched_globs(policy: Policy, root: Path) -> dict[str, list[str]]:
    """Return each glob that matches no file, with the keys that hold it.

    Files that git ignores count as matches, and so do hand-off files and instructions that are yet to be written.
    """
    coming = [*_INSTRUCTIONS, *(f"{role.handoff}/report.md" for role in policy.roles.values() if role.handoff)]
    unmatched = defaultdict(list)
    for key, globs in globs_by_key(policy):
        for glob in globs:
            unmatched[glob.removeprefix("!")].append(key)
    for glob in [glob for glob in unmatched if "*" not in glob and any(matches(path, glob) for path in coming)]:
        del unmatched[glob]
    for folder, subfolders, names in os.walk(root):
        prefix = "".join(f"{name}/" for name in Path(folder).relative_to(root).parts)
        for glob in [glob for glob in unmatched if may_match_below(prefix, glob)]:
            if any(matches(prefix + name, glob) for name in names):
                del unmatched[glob]
        subfolders[:] = [name for name in subfolders if any(may_match_below(prefix + name, glob) for glob in unmatched)]
    return dict(unmatched)
