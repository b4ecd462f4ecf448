"""Git's hooks run code that agents write. So the git that Teamgraph starts skips them, and a sandbox runs them."""

NO_HOOKS = ("-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false")

RUN_COMMIT_HOOKS = """
hooks=$(git rev-parse --git-path hooks) && message=$(mktemp) && cat >"$message" || exit
trap 'rm -f "$message"' EXIT
if [ -x "$hooks/pre-commit" ]; then "$hooks/pre-commit" >&2 || exit; fi
if [ -x "$hooks/commit-msg" ]; then "$hooks/commit-msg" "$message" >&2 || exit; fi
cat "$message"
"""
"""A shell script that reads a commit's message, runs the hooks, and prints the message as they left it."""
