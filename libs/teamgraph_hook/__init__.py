"""The hook program. It runs at every prompt and tool call, and spends most of its time on imports.

It therefore uses only `teamgraph_core` and the cheap parts of the standard library.
"""
