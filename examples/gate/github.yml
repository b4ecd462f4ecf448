# .github/workflows/teamgraph.yml
# Variables: TEAMGRAPH_URL, and TEAMGRAPH_PACKAGE, which is what pip should install, such as a git URL.
# Secret: TEAMGRAPH_TOKEN, from `teamgraph tokens ci`.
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
      - run: teamgraph gate --format github
        env:
          TEAMGRAPH_URL: ${{ vars.TEAMGRAPH_URL }}
          TEAMGRAPH_TOKEN: ${{ secrets.TEAMGRAPH_TOKEN }}
