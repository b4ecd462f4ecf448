"""The guard, which judges each tool call before it runs.

It runs on every call, so it uses `os.path` and imports whatever reaches the server only once it has to ask.
"""
