"""Prompts as people type them, labelled by whether they state a lasting rule."""

from pathlib import Path

from teamgraph_contracts.operations.enforcement import SessionTurn
from teamgraph_memory.knowledge.capture.extraction import extract_proposals


def labelled(name):
    """Return a set's corrections, and its other prompts."""
    lines = Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [[line[2:] for line in lines if line.startswith(label)] for label in "+-"]


def titles(text, by_user=True):
    return [each.title for each in extract_proposals([SessionTurn(by_user=by_user, text=text)])]
