# A shared Teamgraph on one machine. Start it with up.sh, which writes the secrets to .env.
# Nothing here says depends_on: every service starts in any order and waits for what it needs.
name: teamgraph

x-environment: &environment
  TEAMGRAPH_NATS_URL: nats://nats:4222
  TEAMGRAPH_NATS_TOKEN: ${BUS_TOKEN:?run deploy/up.sh once}
  TEAMGRAPH_HEALTH_HOST: 0.0.0.0
  TEAMGRAPH_HEALTH_PORT: "9477"

x-service: &service
  image: teamgraph
  pull_policy: never
  restart: unless-stopped
  init: true
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: [{ path: settings.env, required: false }]
  environment: *environment
  expose: ["9477"]
  volumes: ["state:/home/teamgraph"]
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - |
        from http.client import HTTPConnection
        health = HTTPConnection("127.0.0.1", 9477)
        health.request("GET", "/readyz")
        reply = health.getresponse()
        print(reply.read().decode())
        raise SystemExit(reply.status != 200)
    interval: 10s
    timeout: 5s
    start_period: 3m

services:
  gateway:
    <<: *service
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: [teamgraph, serve, gateway]
    environment:
      <<: *environment
      TEAMGRAPH_URL: ${PUBLIC_URL:-http://127.0.0.1:${GATEWAY_PORT:-8477}}
      TEAMGRAPH_LISTEN_HOST: 0.0.0.0
      TEAMGRAPH_LISTEN_PORT: "8477"
    ports: ["${GATEWAY_ADDRESS:-127.0.0.1}:${GATEWAY_PORT:-8477}:8477"]
    volumes: ["./tls:/etc/teamgraph/tls:ro"]

  broker:
    <<: *service
    command: [teamgraph, serve, broker]

  memory:
    <<: *service
    command: [teamgraph, serve, memory]
    environment:
      <<: *environment
      NEO4J_URI: bolt://neo4j:7687
      NEO4J_USER: neo4j
      NEO4J_PASSWORD: ${GRAPH_PASSWORD:?run deploy/up.sh once}

  ingestion:
    <<: *service
    command: [teamgraph, serve, ingestion]

  maintenance:
    <<: *service
    command: [teamgraph, serve, maintenance]
    environment:
      <<: *environment
      TEAMGRAPH_BACKUP_FOLDER: /backups
    volumes: ["state:/home/teamgraph", "backups:/backups"]

  experts:
    <<: *service
    command: [teamgraph, serve, experts]

  nats:
    image: nats:2.15.3-alpine
    restart: unless-stopped
    command: [nats-server, --config, /etc/nats/server.conf]
    environment:
      NATS_TOKEN: ${BUS_TOKEN}
    expose: ["4222", "8222"]
    volumes: ["./nats:/etc/nats:ro", "nats:/data"]
    healthcheck:
      test: [CMD, wget, -q, -Y, "off", --spider, "http://127.0.0.1:8222/healthz"]
      interval: 10s
      timeout: 5s
      start_period: 1m

  neo4j:
    image: neo4j:5.26.30-community
    restart: unless-stopped
    stop_grace_period: 1m
    environment:
      NEO4J_AUTH: neo4j/${GRAPH_PASSWORD}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      # Where Neo4j Browser offers to connect.
      NEO4J_server_bolt_advertised__address: 127.0.0.1:${BOLT_PORT:-7687}
      NEO4J_server_memory_heap_max__size: ${GRAPH_HEAP:-1g}
      NEO4J_server_memory_pagecache_size: ${GRAPH_PAGE_CACHE:-1g}
    # Neo4j Browser, and the Bolt port that it connects to. They bypass lanes, so they stay on loopback.
    ports: ["127.0.0.1:${BROWSER_PORT:-7474}:7474", "127.0.0.1:${BOLT_PORT:-7687}:7687"]
    volumes: ["neo4j:/data"]
    healthcheck:
      test: [CMD, wget, -q, --no-proxy, --spider, "http://127.0.0.1:7474"]
      interval: 10s
      timeout: 5s
      start_period: 3m

volumes:
  backups:
  nats:
  neo4j:
  # Search indexes, mirrors of repositories and downloaded models. All come back by themselves.
  state:
