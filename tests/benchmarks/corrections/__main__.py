"""Prints how well typed corrections become proposals: `python -m tests.benchmarks.corrections`."""

from tests.benchmarks.corrections.sets import labelled, titles

for name in ("development", "held-out"):
    rules, others = labelled(name)
    caught, false_alarms = ([text for text in texts if titles(text)] for texts in (rules, others))
    print(f"{name}: {len(caught)} of {len(rules)} corrections, {len(false_alarms)} of {len(others)} other prompts")
