"""The hook program. It runs on every prompt and tool call, and importing is most of what it spends.

So it uses only `teamgraph_core` and the cheap parts of the standard library.
"""
