# On top of compose.yaml: three NATS nodes that each hold every stream, and two replicas of each service.

x-environment: &environment
  TEAMGRAPH_NATS_URL: nats://nats:4222,nats://nats-2:4222,nats://nats-3:4222
  TEAMGRAPH_NATS_REPLICAS: "3"

x-twice: &twice
  environment: *environment
  deploy: { replicas: 2 }

x-node-environment: &node-environment
  NATS_ROUTE_PASSWORD: ${ROUTE_PASSWORD:?run deploy/up.sh once}
  NATS_ROUTES: >-
    ["nats://route:${ROUTE_PASSWORD}@nats:6222",
    "nats://route:${ROUTE_PASSWORD}@nats-2:6222",
    "nats://route:${ROUTE_PASSWORD}@nats-3:6222"]

x-node: &node
  command: [nats-server, --config, /etc/nats/cluster.conf]
  expose: ["6222"]

services:
  gateway:
    environment: *environment

  # A published port belongs to one container, so the second gateway is a service with a port of its own.
  gateway-2:
    extends: { file: compose.yaml, service: gateway }
    build: !reset null
    environment: *environment
    ports: !override ["${GATEWAY_ADDRESS:-127.0.0.1}:${SECOND_GATEWAY_PORT:-8478}:8477"]

  broker: *twice
  memory: *twice
  ingestion: *twice
  maintenance: *twice
  experts: *twice

  # Not the single server's volume: a cluster deletes streams that it did not create.
  nats:
    <<: *node
    environment: { <<: *node-environment, NATS_NAME: nats-1 }
    volumes: ["nats-1:/data"]

  nats-2:
    <<: *node
    extends: { file: compose.yaml, service: nats }
    environment: { <<: *node-environment, NATS_NAME: nats-2 }
    volumes: ["nats-2:/data"]

  nats-3:
    <<: *node
    extends: { file: compose.yaml, service: nats }
    environment: { <<: *node-environment, NATS_NAME: nats-3 }
    volumes: ["nats-3:/data"]

volumes:
  nats-1:
  nats-2:
  nats-3:
