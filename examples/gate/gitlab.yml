# Add to .gitlab-ci.yml.
# Variables: TEAMGRAPH_URL, TEAMGRAPH_TOKEN (masked, from `teamgraph tokens ci`),
# and TEAMGRAPH_PACKAGE, which is what pip should install, such as a git URL.
team-rules:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  before_script:
    - pip install "$TEAMGRAPH_PACKAGE"
  script:
    - teamgraph gate
