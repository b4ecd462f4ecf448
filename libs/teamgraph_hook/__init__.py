"""The hook program. It runs on every prompt and tool call, so it imports only `teamgraph_core`."""
