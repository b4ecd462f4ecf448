#!/bin/sh
# Build and start a shared Teamgraph, and print its first owner's login. Run it again to upgrade.
#
#   up.sh [--cluster] [OWNER]
#
# --cluster, on the first run, chooses three NATS nodes and two replicas of each service. OWNER is who gets the login:
# on the first run, by default, you. Afterwards `docker compose` works as usual in this folder.
set -eu

fail() {
    echo "up.sh: $1" >&2
    exit 1
}

# The leading letter keeps NATS from reading a secret as a number.
secret() {
    echo "s$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"
}

files=compose.yaml
owner=
for argument; do
    case $argument in
    --cluster) files=compose.yaml:compose.cluster.yaml ;;
    -*) sed -n '2,7s/^# \{0,1\}//p' "$0" >&2 && exit 2 ;;
    *) owner=$argument ;;
    esac
done

cd "$(dirname "$0")"
docker compose version >/dev/null 2>&1 || fail "this needs Docker with Compose 2.24.4 or later."

if [ ! -f .env ]; then
    (umask 077 && cat >.env) <<ENV
# Keep this file: the data in the volumes opens only with these secrets.
COMPOSE_FILE=$files
BUS_TOKEN=$(secret)
ROUTE_PASSWORD=$(secret)
GRAPH_PASSWORD=$(secret)
ENV
elif [ "$files" != compose.yaml ] && ! grep -q '^COMPOSE_FILE=.*compose.cluster.yaml' .env; then
    fail "this deployment runs one NATS server, and a cluster starts with an empty bus. See docs/deployment.md."
fi

docker compose build
docker compose up --detach --wait --wait-timeout 600 ||
    fail "not everything became ready. In $PWD, \`docker compose ps\` and \`docker compose logs\` say why."
if [ -n "$owner" ] || ! grep -q '^FIRST_OWNER=' .env; then
    owner=${owner:-$(id -un | tr -cd 'A-Za-z0-9')}
    docker compose exec -T gateway teamgraph bootstrap "$owner"
    grep -q '^FIRST_OWNER=' .env || echo "FIRST_OWNER=$owner" >>.env
fi
echo "Neo4j Browser is at http://$(docker compose port neo4j 7474): user neo4j, and GRAPH_PASSWORD from $PWD/.env"
