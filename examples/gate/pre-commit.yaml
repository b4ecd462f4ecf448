# Add to .pre-commit-config.yaml. It uses the `teamgraph` on your PATH, and your own login.
# With `--offline` it needs no login, and enforces the [rules] of the last commit's teamgraph.toml.
repos:
  - repo: local
    hooks:
      - id: teamgraph-gate
        name: Team rules
        entry: teamgraph gate --staged
        language: system
        pass_filenames: false
        always_run: true
        verbose: true
