"""The guard, which judges each tool call before it runs. It imports the way to the server only when it has to ask."""
