# Add to .pre-commit-config.yaml. It uses the `teamgraph` on your PATH, and your own login.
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
