"""The guard, which checks each tool call before it runs. It loads the HTTP client only when it needs it."""
