"""Scripted `gh` and `glab`, which know one pull request."""

import json
import os
import sys

_PROGRAM = """
import json, pathlib, sys
arguments, calls = sys.argv[1:], pathlib.Path(sys.argv[0]).with_name("calls.jsonl")
url = {"pr": "https://example.com/shop/pull/5", "mr": "https://example.com/shop/-/merge_requests/5"}[arguments[0]]
if arguments[1] == "list":
    print(json.dumps([{"url" if arguments[0] == "pr" else "web_url": url}] if calls.exists() else []))
else:
    text = sys.stdin.read() or arguments[arguments.index("--description") + 1]
    with calls.open("a") as file:
        print(json.dumps([arguments[1], text]), file=file)
    print(url)
"""


def install_forge(program, folder, monkeypatch):
    """Put the program first on the PATH. Return a function that lists its writes, each as its verb and its text."""
    (folder / program).write_text(f"#!{sys.executable}{_PROGRAM}")
    (folder / program).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    return lambda: [json.loads(line) for line in (folder / "calls.jsonl").read_text().splitlines()]
