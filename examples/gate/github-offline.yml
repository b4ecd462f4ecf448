# .github/workflows/teamgraph.yml
# Enforces the [rules] of the target branch's teamgraph.toml. It needs no server and no secret, so it works for forks.
# Variable: TEAMGRAPH_PACKAGE, which is what pip should install, such as a git URL.
name: Team rules
on:
  pull_request:
    # `edited`, so that addressing a gate in the description runs the check again.
    types: [opened, edited, synchronize, reopened]
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: pipx install "$TEAMGRAPH_PACKAGE"
        env:
          TEAMGRAPH_PACKAGE: ${{ vars.TEAMGRAPH_PACKAGE }}
      # If a rule has a `run` check, install what its command needs here.
      - run: teamgraph gate --offline --format github
