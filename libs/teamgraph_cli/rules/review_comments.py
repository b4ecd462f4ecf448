"""Reads reviewers' remarks from what GitHub's and GitLab's APIs print, and from a GitLab project export."""

import json
import re
import textwrap
from collections.abc import Iterator
from typing import Any

from teamgraph_cli.rules.directives import is_directive
from teamgraph_cli.rules.markdown import parse, plain_text, split_sentences
from teamgraph_contracts.operations.rules import MAX_COMMENT_CHARS, ReviewComment
from teamgraph_core.errors import Invalid
from teamgraph_core.paths import repo_relative

_Object = dict[str, Any]

_BOT = re.compile(r"\[bot\]$|(?:^|[-_])bot(?:$|[-_])|^(?:copilot|coderabbitai|gitlabduo|github-actions)$", re.I)
_MAX_SENTENCES = 2
_NOISE = re.compile(
    r"https?://\S+|(?<![\w`])@[\w-]+[,:]?(?=\s|$)|(?<!\w):[a-z_+\d-]+:(?!\w)|^\s*/[a-z_-]+\b.*|^\[\w+\]"
    r"|^\W*(?:nit(?:pick)?|minor|suggestion|optional|issue|question|thought|todo|chore)\b ?(?:\([^)]*\))? ?[:,–-]",
    re.I,
)
_REQUEST = re.compile(
    r"\b(?:should(?:n['’]?t)?|please|pls|needs?|prefer\w*|avoid|instead|rather|let['’]?s|missing|unnecessary|redundant"
    r"|unused|consider|better to|convention|(?:can|could|would) (?:we|you)|i['’]d|we (?:use|don['’]?t))\b",
    re.I,
)
# These recur in every repository, and are about the pull request and not about its code.
_NOT_A_REQUEST = re.compile(
    r"^\W*(?:lgtm|done|fixed|addressed|resolved|updated|will do|ditto|same (?:here|as|comment)"
    r"|no (?:changes?|action) (?:is |are )?(?:needed|required))\b"
    r"|\b(?:take (?:a|another) look|ptal|re-?review|please (?:review|merge|approve)|ready (?:to|for) (?:merge|review)"
    r"|let me know|(?:fix|resolve) (?:the )?(?:merge )?conflicts?|rebase|(?:can|could) you (?:explain|elaborate))\b"
    # These only introduce suggested code.
    r"|\b(?:(?:this|it) (?:to|with)|should be|like (?:this|so)|the following):?$",
    re.I,
)
_FORMATS = "Give what `gh api --paginate repos/OWNER/NAME/pulls/comments` or `glab api .../discussions` prints."


def read_comments(name: str, text: str) -> list[ReviewComment]:
    """Return the remarks that ask for something, without those of bots and replies in a thread. Raises Invalid."""
    if not text.strip():
        raise Invalid(f"{name} is empty, so its export may have failed. {_FORMATS}")
    comments = []
    for each in (comment for value in _json_values(name, text) for comment in _opening_comments(name, value)):
        user = _object(each, "user") or _object(each, "author")
        author = str(user.get("login") or user.get("username") or user.get("name") or "")
        is_bot = user.get("type") == "Bot" or user.get("bot") or _BOT.search(author)
        remark = _remark(str(each.get("body") or each.get("note") or ""))
        if not is_bot and remark and (pull_request := _pull_request(name, each)):
            comments.append(
                ReviewComment(text=remark, pull_request=pull_request, path=_path(each), author=author[:200])
            )
    return comments


def _json_values(name: str, text: str) -> Iterator[Any]:
    """Yield each JSON value of a text. A paginated call prints one for each page, and JSON Lines one for each line."""
    decoder, next_value = json.JSONDecoder(), re.compile(r"\S")
    position = 0
    while start := next_value.search(text, position):
        try:
            value, position = decoder.raw_decode(text, start.start())
        except (json.JSONDecodeError, RecursionError) as error:
            raise Invalid(f"{name} is not valid JSON: {error}.") from error
        yield value


def _opening_comments(name: str, value: Any) -> Iterator[_Object]:
    if isinstance(value, list):
        for each in value:
            yield from _opening_comments(name, each)
    elif not isinstance(value, dict):
        raise Invalid(f"{name} holds no review comments. {_FORMATS}")
    elif isinstance(value.get("notes"), list):
        yield from _opening_notes(value)
    elif "body" in value or "note" in value:
        if not (value.get("in_reply_to_id") or value.get("system")):
            yield value
    else:
        said = f" It holds the error {value['message']!r}." if "message" in value else ""
        raise Invalid(f"{name} holds no review comments.{said} {_FORMATS}")


def _opening_notes(holder: _Object) -> Iterator[_Object]:
    """Yield the first note of a GitLab discussion, or of each discussion of an exported merge request."""
    threads = set()
    notes = [note for note in holder["notes"] if isinstance(note, dict) and not note.get("system")]
    for note in sorted(notes, key=lambda note: str(note.get("created_at", ""))):
        thread = note.get("discussion_id") or (note.get("id") if "iid" in holder else "")
        is_by_author = "author_id" in holder and note.get("author_id") == holder["author_id"]
        if (thread is None or thread not in threads) and not is_by_author:
            yield {"noteable_iid": holder.get("iid")} | note
        threads.add(thread)


def _pull_request(name: str, comment: _Object) -> str | None:
    """Return the name of a comment's pull request, or None if it is on something else, such as an issue."""
    url = comment.get("pull_request_url") or comment.get("html_url") or ""
    if found := re.search(r"/(pulls?|issues)/(\d+)", str(url)):
        return None if found[1] == "issues" else f"#{found[2]}"
    if number := comment.get("noteable_iid") or comment.get("noteable_id"):
        return f"!{number}" if comment.get("noteable_type", "MergeRequest") == "MergeRequest" else None
    if comment.get("noteable_type") == "Commit":
        return None
    raise Invalid(f"{name}: a comment has neither pull_request_url nor noteable_iid. {_FORMATS}")


def _path(comment: _Object) -> str:
    try:
        return repo_relative(str(comment.get("path") or _object(comment, "position").get("new_path") or ""))
    except Invalid:
        return ""


def _object(holder: _Object, key: str) -> _Object:
    return value if isinstance(value := holder.get(key), dict) else {}


def _remark(body: str) -> str:
    """Return the first sentences of a comment that ask for something. The rest explains, and differs each time."""
    blocks = (block for block in parse(body).children if block.type != "blockquote")
    paragraphs = (plain_text(node) for block in blocks for node in block.walk() if node.type == "inline")
    sentences = [each for text in paragraphs for each in split_sentences(" ".join(_NOISE.sub("", text).split()))]
    requests = [each for each in sentences if _is_request(each)]
    return textwrap.shorten(" ".join(requests[:_MAX_SENTENCES]), MAX_COMMENT_CHARS, placeholder="…")


def _is_request(sentence: str) -> bool:
    return not _NOT_A_REQUEST.search(sentence) and (is_directive(sentence) or bool(_REQUEST.search(sentence)))
