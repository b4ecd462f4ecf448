"""Globs that select no file of a checkout, which is what a misspelt one does."""

import os
from collections import defaultdict
from pathlib import Path

from teamgraph_contracts.policy.document import Policy
from teamgraph_contracts.policy.globs import globs_by_key
from teamgraph_core.paths import matches, may_match_below


def unmatched_globs(policy: Policy, root: Path) -> dict[str, list[str]]:
    """Return each glob that matches no file, with the keys that hold it. Files that git ignores count as matches."""
    unmatched = defaultdict(list)
    for key, globs in globs_by_key(policy):
        for glob in globs:
            unmatched[glob.removeprefix("!")].append(key)
    for folder, subfolders, names in os.walk(root):
        prefix = "".join(f"{name}/" for name in Path(folder).relative_to(root).parts)
        for glob in [glob for glob in unmatched if may_match_below(prefix, glob)]:
            if any(matches(prefix + name, glob) for name in names):
                del unmatched[glob]
        subfolders[:] = [name for name in subfolders if any(may_match_below(prefix + name, glob) for glob in unmatched)]
    return dict(unmatched)
