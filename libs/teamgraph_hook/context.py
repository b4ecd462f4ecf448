from teamgraph_core.context_block import indent as quoted  # TEMP-ALIAS: this whole file
from teamgraph_hook.events import Payload


def hit_entry(hit: Payload) -> str:
    """One search hit, with where it comes from, who wrote it and how old it is. A place in a file takes one line."""
    lines = f":{hit['start_line']}-{hit['end_line']}" if "end_line" in hit else ""
    author = hit.get("speaker") or hit.get("author")
    label = [
        f"{hit['kind']} {hit['path']}{lines}" if "path" in hit else f"{hit['kind']} {hit['id']}",
        author and f"by {author}",
        hit.get("age") and f"age {hit['age']}",
        hit.get("branch") and f"on branch {hit['branch']}",
        hit.get("stale"),
    ]
    title = f" {hit['title']}" if "title" in hit and not hit["text"].startswith(hit["title"]) else ""
    heading = f"- [{', '.join(filter(None, label))}]{quoted(title)}"
    if "path" in hit and "\n" not in hit["text"]:
        return f"{heading}{':' if title else ''} {hit['text']}".rstrip()
    before, after = hit.get("preceded_by", []), hit.get("followed_by", [])
    if not before and not after:
        return f"{heading}\n  {quoted(hit['text'])}"
    said = (f"{turn['speaker']}: {turn['text']}" for turn in (*before, hit, *after))
    # A turn's further lines are indented again, so that none can pass for another speaker's.
    return "\n  ".join([heading, *(quoted(quoted(turn)) for turn in said)])
