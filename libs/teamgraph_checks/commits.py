"""The `commit` check, which holds each commit message against regexes."""

import re
from collections.abc import Iterator, Sequence

from teamgraph_checks.breaches import Hit
from teamgraph_checks.change import Change, Commit
from teamgraph_checks.patterns import ANY_TEXT, matches_text, split_lines, validate_pattern
from teamgraph_checks.scope import Scope
from teamgraph_contracts.checks import RuleCheck

_GENERATED_SUBJECT = re.compile(
    r"(Merge (?:branch(?:es)?|remote-tracking branch(?:es)?|tag|commit)) '.*"
    r"|(Merge pull request) #\d+ .*"
    r'|(Revert|Reapply) ".*".*'
    r"|(fixup!|squash!|amend!) .*"
)
_GENERATED_LINE = re.compile(r"This reverts commit [0-9a-f]+\b.*")


def find(check: RuleCheck, scope: Scope) -> Iterator[Hit]:
    if scope.has_globs and not scope.touched:
        return
    for commit in scope.change.commits:
        subject, *body = split_lines(commit.message.strip()) or [""]
        # The author chose to merge, revert or fix up, which `forbid` may object to. Git chose the other words.
        if generated := _GENERATED_SUBJECT.fullmatch(subject):
            subject = "".join(generated.groups("")) + " "
            body = [line for line in body if not _GENERATED_LINE.fullmatch(line)]
        message = "\n".join([subject, *body])
        which = f"The message of commit {commit.id[:10]}" if commit.id else "The commit message"
        for pattern in check.forbidden:
            if matches_text(pattern, message):
                yield Hit("forbidden", f"{which} matches `{pattern}`.", text=commit.message.strip())
        if check.require and not generated and not matches_text(check.require, message):
            yield Hit("missing", f"{which} does not match `{check.require}`.", text=commit.message.strip())


def validate(place: str, check: RuleCheck, paths: Sequence[str]) -> None:
    for pattern in check.forbidden:
        validate_pattern(f"{place}.forbid", pattern, subject="message", probes=ANY_TEXT)
    if check.require:
        validate_pattern(f"{place}.require", check.require, subject="message", probes=ANY_TEXT)


def example(check: RuleCheck, paths: Sequence[str], text: str) -> Change:
    return Change("merge", commits=[Commit("", text)])
