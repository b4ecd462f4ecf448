# Add to .gitlab-ci.yml.
# Enforces the [rules] of the target branch's teamgraph.toml. It needs no server and no token.
# Variable: TEAMGRAPH_PACKAGE, which is what pip should install, such as a git URL.
team-rules:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  before_script:
    # If a rule has a `run` check, also install what its command needs.
    - pip install "$TEAMGRAPH_PACKAGE"
  script:
    - teamgraph gate --offline
